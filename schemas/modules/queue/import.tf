# Takes over what exists, in place of making it.

variable "import_id" {
  description = "Name of a queue that exists."
  type        = string
  default     = null
}

locals {
  imports = toset(compact([var.import_id]))
  id      = coalesce(var.import_id, var.name)
}

import {
  for_each = local.imports

  to = aws_sqs_queue.this
  # The provider reads only this form of URL, which is not the one that every endpoint gives.
  id = "https://sqs.${var.region}.${data.aws_partition.this.dns_suffix}/${split(":", data.aws_sqs_queue.imported[each.value].arn)[4]}/${each.value}"
}

data "aws_partition" "this" {}

data "aws_sqs_queue" "imported" {
  for_each = local.imports

  name = each.value
}
