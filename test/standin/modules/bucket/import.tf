variable "import_id" {
  type    = string
  default = null
}
