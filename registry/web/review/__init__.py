"""The pages for reviewing and disputing."""
