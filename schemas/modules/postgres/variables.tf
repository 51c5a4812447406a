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
  description = "Size of the instance: small (2 GiB of memory), medium (8 GiB) or large (32 GiB)."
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
    error_message = "RDS needs subnets in at least two zones."
  }
}

variable "engine_version" {
  description = "Major version of PostgreSQL, 15 or later. Raising it upgrades the database in place; AWS applies minor versions."
  type        = string
  default     = "17"
  nullable    = false

  # From 15 on, RDS refuses connections without TLS by default.
  validation {
    condition     = can(regex("^(1[5-9]|[2-9][0-9])$", var.engine_version))
    error_message = "The version must be a major version, 15 or later, such as \"17\"."
  }
}

variable "storage_gib" {
  description = "Storage, in GiB. It cannot shrink, and grows by at least a tenth."
  type        = number
  default     = 20
  nullable    = false

  validation {
    condition     = var.storage_gib >= 20 && var.storage_gib <= 65536
    error_message = "The storage must be between 20 and 65536 GiB."
  }
}

variable "multi_az" {
  description = "Keep a standby in a second zone."
  type        = bool
  default     = false
  nullable    = false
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

variable "deletion_protection" {
  description = "Have RDS refuse to delete the instance."
  type        = bool
  default     = false
  nullable    = false
}
