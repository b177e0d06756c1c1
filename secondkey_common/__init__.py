"""What `guardrails`, `ontologiq` and `governance` share: reading files and values exactly."""
