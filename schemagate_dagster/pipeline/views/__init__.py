"""Looking at the log, for every entry point alike. Nothing here records anything."""
