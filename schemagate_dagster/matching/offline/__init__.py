"""The matcher that needs no network and no key."""
