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
  description = "Size of the server: small (1 GiB of memory), medium (3 GiB) or large (13 GiB)."
  type        = string
  default     = "small"
  nullable    = false

  validation {
    condition     = contains(["small", "medium", "large"], var.size)
    error_message = "The size must be small, medium or large."
  }
}

variable "tls" {
  description = "Speak only TLS. A change replaces the server."
  type        = bool
  default     = true
  nullable    = false
}

variable "deletion_protection" {
  description = "Have Terraform refuse to delete the server."
  type        = bool
  default     = true
  nullable    = false
}
