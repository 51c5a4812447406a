# An encrypted SQS queue and its dead-letter queue. Neither has a resource
# policy, so only IAM roles of the same account can be given access.

resource "aws_sqs_queue" "this" {
  name                       = local.id
  visibility_timeout_seconds = var.visibility_timeout_seconds
  sqs_managed_sse_enabled    = true

  lifecycle {
    # The resource below owns this, and compares it as JSON and not as text.
    ignore_changes = [redrive_policy]
  }
}

resource "aws_sqs_queue_redrive_policy" "this" {
  queue_url = aws_sqs_queue.this.url

  redrive_policy = jsonencode({
    deadLetterTargetArn = aws_sqs_queue.dead_letter.arn
    maxReceiveCount     = var.max_receive_count
  })
}

resource "aws_sqs_queue" "dead_letter" {
  # No name has a double hyphen, so this cannot be another instance's queue.
  name                    = "${var.name}--dead-letter"
  sqs_managed_sse_enabled = true

  # A message keeps its age when it moves here, so keep it as long as SQS allows.
  message_retention_seconds = 14 * 24 * 60 * 60
}
