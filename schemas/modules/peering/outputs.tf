output "status" {
  description = "Status of the peering when it was made, which is ready unless the apply failed."
  value       = liqo_peer.this.peer_status
}
