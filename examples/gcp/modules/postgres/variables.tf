variable "name" {
  description = "Unique name, from which every resource takes its own."
  type        = string

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])*$", var.name)) && length(var.name) <= 48
    error_message = "The name must be a lower-case DNS label of at most 48 characters that starts with a letter and has no double hyphen."
  }
}

variable "project" {
  description = "Id of the Google Cloud project."
  type        = string
}

variable "region" {
  description = "Google Cloud region."
  type        = string
}

variable "labels" {
  description = "Labels for every resource that takes them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "network" {
  description = "VPC network that has private services access."
  type        = string

  validation {
    condition     = can(regex("^projects/[^/]+/global/networks/[^/]+$", var.network))
    error_message = "The network must have the form projects/PROJECT/global/networks/NAME."
  }
}

variable "size" {
  description = "Size of the instance: small (3.75 GiB of memory), medium (8 GiB) or large (32 GiB)."
  type        = string
  default     = "small"
  nullable    = false

  validation {
    condition     = contains(["small", "medium", "large"], var.size)
    error_message = "The size must be small, medium or large."
  }
}

variable "engine_version" {
  description = "Major version of PostgreSQL, 15 or later. Raising it upgrades the database in place."
  type        = string
  default     = "17"
  nullable    = false

  validation {
    condition     = can(regex("^(1[5-9]|[2-9][0-9])$", var.engine_version))
    error_message = "The version must be a major version, 15 or later, such as \"17\"."
  }
}

variable "storage_gib" {
  description = "Storage, in GiB. It cannot shrink."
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

variable "deletion_protection" {
  description = "Have both Terraform and Cloud SQL refuse to delete the instance."
  type        = bool
  default     = true
  nullable    = false
}
