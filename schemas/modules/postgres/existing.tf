# What AWS has now. RDS refuses some changes only once an apply is under way,
# so the plan compares the variables with these first.

data "aws_db_instances" "existing" {
  filter {
    name   = "db-instance-id"
    values = [local.id]
  }
}

data "aws_db_instance" "existing" {
  count = length(data.aws_db_instances.existing.instance_identifiers)

  db_instance_identifier = local.id
}

data "aws_db_subnet_group" "existing" {
  count = length(data.aws_db_instance.existing)

  name = data.aws_db_instance.existing[0].db_subnet_group
}

locals {
  existing_storage_gib = coalesce(one(data.aws_db_instance.existing[*].allocated_storage), var.storage_gib)
  existing_vpc_id      = coalesce(one(data.aws_db_subnet_group.existing[*].vpc_id), data.aws_vpc.this.id)

  least_growth_gib = ceil(local.existing_storage_gib * 11 / 10)

  # At 400 GiB the baseline of gp3 rises. The provider would send the old one
  # along with the new size, and RDS would refuse the pair.
  baseline_rises = local.existing_storage_gib < 400 && var.storage_gib >= 400
}
