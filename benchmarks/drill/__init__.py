"""A fault drill: keep a registry at work while its parts are killed."""
