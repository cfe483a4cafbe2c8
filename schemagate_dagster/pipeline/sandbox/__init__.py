"""What can be asked about a file without a project."""
