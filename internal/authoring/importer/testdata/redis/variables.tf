variable "name" {
  description = "Name of the cluster."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.name)) && length(var.name) <= 40
    error_message = "Bad name."
  }
}

variable "memory_mb" {
  description = <<-EOT
    Memory, in MB.

    More costs more.
  EOT
  type        = number
  default     = 1024

  validation {
    condition     = floor(var.memory_mb) == var.memory_mb && var.memory_mb >= 1
    error_message = "Bad memory."
  }
}

variable "subnet_ids" {
  type = set(string)
}

variable "engine" {
  type    = string
  default = null

  validation {
    condition     = var.engine == null ? true : contains(["redis", "valkey"], var.engine)
    error_message = "Bad engine."
  }
}

variable "cidr" {
  type    = string
  default = "10.0.0.0/16"

  validation {
    condition     = can(cidrhost(var.cidr, 0))
    error_message = "Bad range."
  }
}

variable "ingress_rules" {
  type = list(object({
    from_port   = number
    protocol    = optional(string, "tcp")
    cidr_blocks = optional(list(string))
  }))
  default = []

  validation {
    condition     = alltrue([for rule in var.ingress_rules : contains(["tcp", "udp"], rule.protocol)])
    error_message = "Bad protocol."
  }
}

variable "node_groups" {
  type    = map(object({ min_size = number, extra_args = optional(any) }))
  default = { main_group = { min_size = 1 } }
}

variable "tags" {
  type    = map(string)
  default = {}
}

variable "auth_token" {
  type      = string
  sensitive = true
  default   = "planted-token"
}
