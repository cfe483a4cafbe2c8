"""Places at a URL: keeping their passwords out of messages, and reaching their files."""
