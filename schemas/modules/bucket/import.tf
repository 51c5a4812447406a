# Takes over what exists, in place of making it.

variable "import_id" {
  description = "Name of a bucket that exists."
  type        = string
  default     = null
}

locals {
  imports = toset(compact([var.import_id]))
  id      = coalesce(var.import_id, var.name)
}

import {
  for_each = local.imports

  to = aws_s3_bucket.this
  id = each.value
}

# So that the plan shows it if versioning would be suspended.
import {
  for_each = local.imports

  to = aws_s3_bucket_versioning.this
  id = each.value
}
