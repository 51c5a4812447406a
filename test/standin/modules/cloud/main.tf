# One resource in the stand-in cloud. Every other module here is built on it, and standin.Cloud steers it.

variable "type" { type = string }
variable "name" { type = string }
variable "settings" { type = any }

locals {
  # A configuration can read no environment variable but HOME, so that is how it finds the control files.
  dir         = pathexpand("~/.purlin-standin")
  drift       = try(file("${local.dir}/drift/${var.name}"), "")
  rotation    = try(file("${local.dir}/rotation/${var.name}"), "")
  replacement = try(file("${local.dir}/replacement/${var.name}"), "")
  event       = jsonencode({ type = var.type, name = var.name, settings = var.settings })

  # The hook notes how many changes it has seen, and what the last one made of the resource.
  wanted  = sha256(jsonencode([local.event, local.drift, local.rotation]))
  applied = try(jsondecode(file("${local.dir}/applied/${var.name}")), { changes = 0, digest = "" })
  changes = local.applied.changes + (local.applied.digest == local.wanted ? 0 : 1)
}

# Its id tells an update of this resource from the creation of another under the same name.
resource "terraform_data" "instance" {
  triggers_replace = [var.type, var.name, local.replacement]
}

# A provisioner runs only on creation, so each change adds one of these, and the last one runs the hook. To replace one
# would make the plan of a mere update destroy something.
resource "terraform_data" "change" {
  count            = local.changes
  triggers_replace = terraform_data.instance.id

  provisioner "local-exec" {
    command     = count.index == local.changes - 1 ? "exec sh ${path.module}/hook.sh apply" : "true"
    environment = { NAME = var.name, EVENT = local.event, INSTANCE = terraform_data.instance.id, CHANGE = self.id, CHANGES = local.changes, DIGEST = local.wanted }
    on_failure  = continue
  }

  # This fails the apply in the provisioner's place, which would taint the resource, and so have it replaced.
  lifecycle {
    postcondition {
      condition     = count.index < local.changes - 1 || !fileexists("${local.dir}/failed/${self.id}")
      error_message = try(file("${local.dir}/failed/${self.id}"), "The change failed.")
    }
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
