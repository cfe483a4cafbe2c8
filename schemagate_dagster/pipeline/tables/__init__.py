"""Published tables, as the record implies them."""
