# A private, encrypted Valkey server on ElastiCache, with daily snapshots.

locals {
  port = 6379

  node_types = {
    small  = "cache.t4g.micro"
    medium = "cache.t4g.medium"
    large  = "cache.r7g.large"
  }

  # ElastiCache takes 40 characters.
  id = length(var.name) <= 40 ? var.name : "${trimsuffix(substr(var.name, 0, 31), "-")}-${substr(sha256(var.name), 0, 8)}"

  subnet_ids = var.subnet_ids != null ? var.subnet_ids : sort(data.aws_subnets.default.ids)
  group_name = "redis-${var.name}"
  vpc_id     = coalesce(one(data.aws_security_groups.existing.vpc_ids), data.aws_vpc.this.id)
  vpc_cidrs  = [for range in data.aws_vpc.this.cidr_block_associations : range.cidr_block if range.state == "associated"]
}

data "aws_subnets" "default" {
  filter {
    name   = "default-for-az"
    values = ["true"]
  }

  lifecycle {
    postcondition {
      condition     = var.subnet_ids != null || length(self.ids) > 0
      error_message = "The account has no default VPC in ${var.region}. Give subnetIds, in the claim or in the environment's values."
    }
  }
}

data "aws_subnet" "first" {
  id = local.subnet_ids[0]
}

data "aws_vpc" "this" {
  id = data.aws_subnet.first.vpc_id
}

# ElastiCache refuses another VPC only once an apply is under way. The security group tells the plan which one it is in.
data "aws_security_groups" "existing" {
  filter {
    name   = "group-name"
    values = [local.group_name]
  }
}

data "aws_subnets" "in_vpc" {
  filter {
    name   = "vpc-id"
    values = [local.vpc_id]
  }
}

resource "aws_elasticache_subnet_group" "this" {
  name       = var.name
  subnet_ids = local.subnet_ids

  lifecycle {
    precondition {
      condition     = length(setsubtract(local.subnet_ids, data.aws_subnets.in_vpc.ids)) == 0
      error_message = "Every subnet must be in the server's VPC, ${local.vpc_id}. To move to another VPC, add a new entry."
    }
  }
}

resource "aws_security_group" "this" {
  name        = local.group_name
  description = "Valkey ${var.name}"
  vpc_id      = data.aws_vpc.this.id

  # The rules are inline, so that one added by hand shows as drift.
  ingress {
    description = "Valkey"
    protocol    = "tcp"
    from_port   = local.port
    to_port     = local.port
    cidr_blocks = sort(distinct(concat(local.vpc_cidrs, var.allowed_cidrs)))
  }

  egress = []
}

resource "random_password" "this" {
  length = 40

  # Letters and digits need no escaping in a URL, a shell or a config file.
  special = false
}

resource "aws_elasticache_replication_group" "this" {
  replication_group_id = local.id
  description          = "Valkey ${var.name}"
  engine               = "valkey"
  engine_version       = "8.2"
  node_type            = local.node_types[var.size]
  num_cache_clusters   = 1

  at_rest_encryption_enabled = true
  transit_encryption_enabled = true
  auth_token                 = random_password.this.result

  port               = local.port
  subnet_group_name  = aws_elasticache_subnet_group.this.name
  security_group_ids = [aws_security_group.this.id]

  # Dependants are released once the apply ends, so a change must not be left
  # waiting for the maintenance window.
  apply_immediately = true

  # ElastiCache has no deletion protection. A destroy that is allowed leaves a snapshot.
  snapshot_retention_limit  = 7
  final_snapshot_identifier = "${var.name}-final-${uuid()}"

  lifecycle {
    # Each server keeps the snapshot name drawn when it was created, and the
    # version that AWS has brought it to, since a lower one would replace it.
    ignore_changes = [final_snapshot_identifier, engine_version]
  }
}
