"""What the processes write to stderr: text or JSON lines, with no secret in either."""
