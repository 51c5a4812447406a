variable "name" {
  description = "Unique name, from which every resource takes its own."
  type        = string

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])*$", var.name)) && length(var.name) <= 48
    error_message = "The name must be a lower-case DNS label of at most 48 characters that starts with a letter and has no double hyphen."
  }
}

variable "region" {
  description = "AWS region."
  type        = string
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "cidr" {
  description = "IPv4 range of the VPC, from /16 to /26. A change replaces the network."
  type        = string

  validation {
    condition     = can(cidrnetmask(var.cidr)) && can(regex("/(1[6-9]|2[0-6])$", var.cidr))
    error_message = "The range must be an IPv4 CIDR block from /16 to /26, such as 10.20.0.0/16."
  }
}

variable "cluster_vpc_id" {
  description = "The cluster's VPC, in the same account and region, to peer with so that its pods can reach this network. The range must overlap neither that VPC's nor that of any other network peered with it."
  type        = string
  default     = null
}
