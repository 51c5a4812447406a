variable "subnets" { type = list(string) }

resource "terraform_data" "each" { count = length(var.subnets) }
