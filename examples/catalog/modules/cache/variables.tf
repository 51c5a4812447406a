variable "name" {
  description = "Unique name, from which every resource takes its own."
  type        = string
}

variable "region" {
  description = "AWS region."
  type        = string
}

variable "subnet_ids" {
  description = "Private subnets of one VPC."
  type        = list(string)
}

variable "allowed_cidrs" {
  description = "IPv4 ranges that may connect."
  type        = list(string)
  default     = []
}

variable "node_type" {
  description = "The size of each node."
  type        = string
  default     = "cache.t4g.micro"

  validation {
    condition     = contains(["cache.t4g.micro", "cache.t4g.medium", "cache.r7g.large"], var.node_type)
    error_message = "The node type must be cache.t4g.micro, cache.t4g.medium or cache.r7g.large."
  }
}

variable "replicas" {
  description = "Read replicas. With one or more, the cache fails over."
  type        = number
  default     = 0

  validation {
    condition     = floor(var.replicas) == var.replicas && var.replicas >= 0 && var.replicas <= 5
    error_message = "There can be 0 to 5 replicas."
  }
}
