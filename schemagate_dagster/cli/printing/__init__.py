"""What several commands show, for a terminal and as JSON."""
