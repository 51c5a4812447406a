# Takes over what exists, in place of making it.

variable "import_id" {
  description = "Identifier of an instance that exists."
  type        = string
  default     = null
}

locals {
  imports = toset(compact([var.import_id]))
  id      = coalesce(var.import_id, var.name)
}

import {
  for_each = local.imports

  to = aws_db_instance.this
  id = each.value
}

# RDS cannot move an instance to another subnet group of its VPC, and its clients must still get in.
locals {
  imported_subnet_group    = var.import_id == null ? null : one(data.aws_db_instance.existing[*].db_subnet_group)
  imported_security_groups = var.import_id == null ? [] : flatten(data.aws_db_instance.existing[*].vpc_security_groups)
}
