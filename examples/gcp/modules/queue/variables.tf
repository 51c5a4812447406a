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

variable "project_number" {
  description = "Number of the project, which names Pub/Sub's service agent."
  type        = string

  validation {
    condition     = can(regex("^[0-9]+$", var.project_number))
    error_message = "The project number must be digits."
  }
}

variable "visibility_timeout_seconds" {
  description = "How long a received message stays hidden from other consumers."
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = var.visibility_timeout_seconds >= 10 && var.visibility_timeout_seconds <= 600
    error_message = "The visibility timeout must be between 10 and 600 seconds."
  }
}

variable "max_receive_count" {
  description = "How many times a message is received before it moves to the dead-letter topic."
  type        = number
  default     = 5
  nullable    = false

  validation {
    condition     = var.max_receive_count >= 5 && var.max_receive_count <= 100
    error_message = "The receive count must be between 5 and 100."
  }
}

variable "deletion_protection" {
  description = "Have Terraform refuse to delete the topics and the subscriptions."
  type        = bool
  default     = true
  nullable    = false
}
