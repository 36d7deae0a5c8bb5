"""The list of dreams, search and bulk downloads."""
