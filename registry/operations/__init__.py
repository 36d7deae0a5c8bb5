"""Work that crosses every package: redaction, restoring, account export, the demo."""
