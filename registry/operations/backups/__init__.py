"""Back up the database, keys and log as one file, and put them back."""
