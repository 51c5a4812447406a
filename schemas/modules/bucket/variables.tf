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

variable "versioning" {
  description = "Keep every version of each object."
  type        = bool
  default     = false
  nullable    = false
}

variable "deletion_protection" {
  description = "Refuse to destroy the bucket while it holds an object."
  type        = bool
  default     = false
  nullable    = false
}
