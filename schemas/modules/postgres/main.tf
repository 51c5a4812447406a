# A private, encrypted PostgreSQL instance on RDS, with backups.

locals {
  port = 5432

  instance_classes = {
    small  = "db.t4g.small"
    medium = "db.m6g.large"
    large  = "db.r6g.xlarge"
  }

  subnet_ids = var.subnet_ids != null ? var.subnet_ids : sort(data.aws_subnets.default.ids)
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

# Filters, since a count could not be planned while the subnets are unknown.
data "aws_subnets" "matching" {
  for_each = {
    vpc-id            = local.existing_vpc_id
    availability-zone = data.aws_subnet.first.availability_zone
  }

  filter {
    name   = "subnet-id"
    values = local.subnet_ids
  }

  filter {
    name   = each.key
    values = [each.value]
  }
}

data "aws_vpc" "this" {
  id = data.aws_subnet.first.vpc_id
}

resource "aws_db_subnet_group" "this" {
  name       = var.name
  subnet_ids = local.subnet_ids

  lifecycle {
    precondition {
      condition     = length(setsubtract(local.subnet_ids, data.aws_subnets.matching["availability-zone"].ids)) > 0
      error_message = "RDS needs subnets in at least two zones, and these are all in ${data.aws_subnet.first.availability_zone}."
    }

    precondition {
      condition     = length(setsubtract(local.subnet_ids, data.aws_subnets.matching["vpc-id"].ids)) == 0
      error_message = "Every subnet must be in the database's VPC, ${local.existing_vpc_id}. To move to another VPC, add a new database."
    }
  }
}

resource "aws_security_group" "this" {
  # EC2 keeps the prefix sg- for ids.
  name        = startswith(var.name, "sg-") ? "db-${var.name}" : var.name
  description = "PostgreSQL ${var.name}"
  vpc_id      = data.aws_vpc.this.id

  # The rules are inline, so that one added by hand shows as drift.
  ingress {
    description = "PostgreSQL"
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

resource "aws_db_instance" "this" {
  identifier     = local.id
  engine         = "postgres"
  engine_version = var.engine_version
  instance_class = local.instance_classes[var.size]
  multi_az       = var.multi_az

  db_name  = "app"
  username = "app"
  password = random_password.this.result

  allocated_storage  = var.storage_gib
  storage_type       = "gp3"
  storage_encrypted  = true
  iops               = local.baseline_rises ? 12000 : null
  storage_throughput = local.baseline_rises ? 500 : null

  port                   = local.port
  db_subnet_group_name   = coalesce(local.imported_subnet_group, aws_db_subnet_group.this.name)
  vpc_security_group_ids = concat(local.imported_security_groups, [aws_security_group.this.id])
  publicly_accessible    = false

  # Dependants are released once the apply ends, so a change must not be left
  # waiting for the maintenance window.
  apply_immediately           = true
  allow_major_version_upgrade = true
  auto_minor_version_upgrade  = true

  backup_retention_period = 7
  copy_tags_to_snapshot   = true

  # A destroy that is allowed leaves a snapshot.
  deletion_protection       = var.deletion_protection
  skip_final_snapshot       = false
  final_snapshot_identifier = "${var.name}-final-${uuid()}"

  lifecycle {
    # Each instance keeps the snapshot name drawn when it was created. A random
    # resource would outlive a replacement, and give the same name twice.
    # An imported instance keeps what only a replacement could change.
    ignore_changes = [final_snapshot_identifier, db_name, username, storage_encrypted]

    precondition {
      condition     = var.storage_gib == local.existing_storage_gib || var.storage_gib >= local.least_growth_gib
      error_message = "RDS storage cannot shrink, or grow by under a tenth. Keep ${local.existing_storage_gib} GiB, or ask for at least ${local.least_growth_gib}."
    }
  }
}
