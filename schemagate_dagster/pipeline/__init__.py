"""All that the product does, for every entry point alike. Nothing else writes state."""
