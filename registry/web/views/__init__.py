"""Pages and files, a module for each subject."""
