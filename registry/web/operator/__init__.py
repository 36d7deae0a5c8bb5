"""What an operator looks at: the status, and the admin for moderation."""
