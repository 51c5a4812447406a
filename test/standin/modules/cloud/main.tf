# One resource in the stand-in cloud. Every other module here is built on it, and standin.Cloud steers it.

variable "type" { type = string }
variable "name" { type = string }
variable "settings" { type = any }

locals {
  # A configuration can read no environment variable but HOME, so that is how it finds the control files.
  dir      = pathexpand("~/.purlin-standin")
  drift    = try(file("${local.dir}/drift/${var.name}"), "")
  rotation = try(file("${local.dir}/rotation/${var.name}"), "")
  event    = jsonencode({ type = var.type, name = var.name, settings = var.settings })
}

# Its id tells an update of this resource from the creation of another under the same name.
resource "terraform_data" "instance" {
  triggers_replace = [var.type, var.name]
}

# A provisioner runs only on creation, so this is replaced on every change. Plans count that as one more resource to
# add and to destroy.
resource "terraform_data" "change" {
  triggers_replace = [terraform_data.instance.id, local.event, local.drift, local.rotation]

  provisioner "local-exec" {
    command     = "exec sh ${path.module}/hook.sh apply"
    environment = { NAME = var.name, EVENT = local.event, INSTANCE = terraform_data.instance.id }
  }
}

# It changes only once the hook has let the change through.
resource "terraform_data" "this" {
  depends_on       = [terraform_data.change]
  triggers_replace = terraform_data.instance.id
  input            = { name = var.name, event = local.event, rotation = local.rotation }

  provisioner "local-exec" {
    when        = destroy
    command     = "exec sh ${path.module}/hook.sh destroy"
    environment = { NAME = self.input.name, EVENT = self.input.event }
  }
}

# As with a real provider, outputs are unknown until the resource is applied.
output "name" { value = terraform_data.this.output.name }
output "settings" { value = jsondecode(terraform_data.this.output.event).settings }
output "rotation" { value = terraform_data.this.output.rotation }
