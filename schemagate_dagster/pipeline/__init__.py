"""One module for each step or decision. Only these write state, and every entry point calls the same ones."""
