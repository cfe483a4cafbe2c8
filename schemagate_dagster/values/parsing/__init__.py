"""SQL that turns one cell's text into a value, as people write numbers, dates and shapes."""
