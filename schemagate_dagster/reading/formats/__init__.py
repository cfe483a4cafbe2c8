"""From the bytes of each format to tables. `detection` chooses the reader."""
