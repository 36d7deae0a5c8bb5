"""Score a set of ideas against a declared date. Nothing here enters the log."""
