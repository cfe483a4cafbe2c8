"""What only a person may decide, and what leads up to it. A decision checks the role, and goes on record."""
