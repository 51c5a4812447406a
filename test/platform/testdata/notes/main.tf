# A stand-in for a platform's own module. It needs no provider.

variable "display_name" {
  description = "What the notebook is called."
  type        = string

  validation {
    condition     = can(regex("^[A-Z]", var.display_name))
    error_message = "It starts with a capital."
  }
}

variable "page_count" {
  type    = number
  default = 10
}

variable "cover" {
  type = object({
    paper_weight = optional(number, 80)
    color_name   = string
  })
  default = null
}

variable "shelf_labels" {
  type    = map(object({ row_number = number }))
  default = {}
}

variable "anything" {
  type    = any
  default = null
}

resource "terraform_data" "notebook" {
  input = "${var.display_name}, ${var.page_count} pages"
}

output "full_title" {
  value = terraform_data.notebook.output
}

output "as_given" {
  value = jsonencode({ cover = var.cover, shelf_labels = var.shelf_labels })
}

output "lock_code" {
  value     = sha256(terraform_data.notebook.id)
  sensitive = true
}
