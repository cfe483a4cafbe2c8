"""Published tables, as the log implies them."""
