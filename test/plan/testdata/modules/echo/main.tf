variable "settings" {
  type = map(object({ text = string, wired = string, size = optional(number, 7) }))
}

resource "terraform_data" "each" {
  for_each = var.settings
  input    = { text = each.value.text, size = each.value.size }

  triggers_replace = "${each.value.wired}!"
}

# This var is not the module's.
resource "terraform_data" "shadow" { input = [for var in [{ settings = "own" }] : var.settings] }
