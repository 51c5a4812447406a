# IAM roles for ServiceAccounts (IRSA), each trusting one ServiceAccount alone.

locals {
  issuer = regex(":oidc-provider/(.+)$", var.oidc_provider_arn)[0]

  # One statement for each effect, list of actions and condition, since a role's policy is short of room.
  # IAM rejects a policy with no statements.
  policies = { for key, role in var.roles : key => jsonencode({
    Version = "2012-10-17"
    Statement = [for rule in distinct([for s in role.statements : merge(s, { resources = [] })]) : merge(
      {
        Effect   = rule.effect
        Action   = concat(rule.actions, rule.guarded_actions)
        Resource = distinct(flatten([for s in role.statements : s.resources if merge(s, { resources = [] }) == rule]))
      },
      { for name in ["Condition"] : name => rule.condition if length(rule.condition) > 0 },
    )]
  }) if length(role.statements) > 0 }

  longest_policy = 10240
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

  path                 = var.role_path
  permissions_boundary = var.permissions_boundary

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
  for_each = local.policies

  name   = "access"
  role   = aws_iam_role.this[each.key].name
  policy = each.value

  lifecycle {
    precondition {
      condition     = length(each.value) <= local.longest_policy
      error_message = "The access of ${each.key} takes ${length(each.value)} characters, and IAM allows a role ${local.longest_policy}. Spread it over more workloads."
    }

    # A role at another path has the same name, and has lost its policy.
    replace_triggered_by = [aws_iam_role.this[each.key].unique_id]
  }
}
