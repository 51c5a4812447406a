# IAM roles for ServiceAccounts (IRSA), each trusting one ServiceAccount alone.

locals {
  issuer = regex(":oidc-provider/(.+)$", var.oidc_provider_arn)[0]
}

resource "aws_iam_role" "this" {
  for_each = var.roles

  # IAM allows 64 characters. The hash covers what the cuts leave out.
  name = join("-", [
    substr(var.name, 0, 24),
    substr(replace(each.key, "/[^\\w.-]/", "-"), 0, 26),
    substr(sha256("${var.name}/${each.key}"), 0, 12),
  ])
  description = "For the ServiceAccount ${var.namespace}/${each.value.service_account}"

  # A policy attached by hand must not block teardown.
  force_detach_policies = true

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = var.oidc_provider_arn }
      Condition = {
        StringEquals = {
          "${local.issuer}:sub" = "system:serviceaccount:${var.namespace}:${each.value.service_account}"
          "${local.issuer}:aud" = "sts.amazonaws.com"
        }
      }
    }]
  })
}

resource "aws_iam_role_policy" "this" {
  # IAM rejects a policy with no statements.
  for_each = { for key, role in var.roles : key => role if length(role.statements) > 0 }

  name = "access"
  role = aws_iam_role.this[each.key].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [for s in each.value.statements : {
      Effect   = "Allow"
      Action   = s.actions
      Resource = s.resources
    }]
  })
}
