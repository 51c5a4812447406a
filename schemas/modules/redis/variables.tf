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

variable "size" {
  description = "Size of the server: small (0.5 GiB of memory), medium (3 GiB) or large (13 GiB)."
  type        = string
  default     = "small"
  nullable    = false

  validation {
    condition     = contains(["small", "medium", "large"], var.size)
    error_message = "The size must be small, medium or large."
  }
}

variable "subnet_ids" {
  description = "Private subnets of one VPC, in at least two zones. Without any: those of the default VPC."
  type        = list(string)
  default     = null

  validation {
    condition     = var.subnet_ids == null ? true : length(var.subnet_ids) >= 2
    error_message = "Give subnets in at least two zones."
  }
}

variable "allowed_cidrs" {
  description = "IPv4 ranges that may connect besides the subnets' own VPC: those of the cluster."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for cidr in var.allowed_cidrs : can(cidrnetmask(cidr))])
    error_message = "Each range must be an IPv4 CIDR block, such as 10.0.0.0/16."
  }
}
