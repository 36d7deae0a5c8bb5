"""Notice work that has waited too long, and tell the operator."""
