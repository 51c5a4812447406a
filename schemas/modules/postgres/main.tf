# A private, encrypted PostgreSQL instance on RDS, with backups.

locals {
  port = 5432

  instance_classes = {
    small  = "db.t4g.small"
    medium = "db.m6g.large"
    large  = "db.r6g.xlarge"
  }

  vpc_cidrs = [for range in data.aws_vpc.this.cidr_block_associations : range.cidr_block if range.state == "associated"]
}

data "aws_subnet" "first" {
  id = var.subnet_ids[0]
}

data "aws_vpc" "this" {
  id = data.aws_subnet.first.vpc_id
}

resource "aws_db_subnet_group" "this" {
  name       = var.name
  subnet_ids = var.subnet_ids
}

resource "aws_security_group" "this" {
  name        = var.name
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
  identifier     = var.name
  engine         = "postgres"
  engine_version = var.engine_version
  instance_class = local.instance_classes[var.size]
  multi_az       = var.multi_az

  db_name  = "app"
  username = "app"
  password = random_password.this.result

  allocated_storage = var.storage_gib
  storage_type      = "gp3"
  storage_encrypted = true

  port                   = local.port
  db_subnet_group_name   = aws_db_subnet_group.this.name
  vpc_security_group_ids = [aws_security_group.this.id]
  publicly_accessible    = false

  # Dependants are released once the apply ends, so a change must not be left
  # waiting for the maintenance window.
  apply_immediately           = true
  allow_major_version_upgrade = true
  auto_minor_version_upgrade  = true

  backup_retention_period = 7
  copy_tags_to_snapshot   = true

  # The deletionPolicy guards against a destroy. One that it allows must end,
  # and leaves a snapshot.
  deletion_protection       = false
  skip_final_snapshot       = false
  final_snapshot_identifier = "${var.name}-final-${uuid()}"

  lifecycle {
    # Each instance keeps the snapshot name drawn when it was created. A random
    # resource would outlive a replacement, and give the same name twice.
    ignore_changes = [final_snapshot_identifier]
  }
}
