# The way from the cluster's pods to this network, and back.

locals {
  peerings = var.cluster_vpc_id == null ? 0 : 1
}

data "aws_vpc" "cluster" {
  count = local.peerings

  id = var.cluster_vpc_id
}

data "aws_route_tables" "cluster" {
  count = local.peerings

  vpc_id = var.cluster_vpc_id
}

resource "aws_vpc_peering_connection" "cluster" {
  count = local.peerings

  vpc_id      = aws_vpc.this.id
  peer_vpc_id = var.cluster_vpc_id
  auto_accept = true

  tags = { Name = var.name }
}

# Pods often take their addresses from a secondary range, so route to them all.
resource "aws_route" "to_cluster" {
  for_each = toset([
    for range in flatten(data.aws_vpc.cluster[*].cidr_block_associations) : range.cidr_block
    if range.state == "associated"
  ])

  route_table_id            = aws_route_table.private.id
  destination_cidr_block    = each.value
  vpc_peering_connection_id = aws_vpc_peering_connection.cluster[0].id
}

resource "aws_route" "from_cluster" {
  for_each = toset(flatten(data.aws_route_tables.cluster[*].ids))

  route_table_id            = each.value
  destination_cidr_block    = aws_vpc.this.cidr_block
  vpc_peering_connection_id = aws_vpc_peering_connection.cluster[0].id
}
