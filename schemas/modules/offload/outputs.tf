output "namespace" {
  description = "The namespace that is offloaded."
  value       = liqo_offload.this.namespace
}
