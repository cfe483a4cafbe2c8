"""Looking at the record, for every entry point alike. Nothing here records anything."""
