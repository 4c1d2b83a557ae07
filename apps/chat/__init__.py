"""Stores channels and messages. Whom a message wakes is decided above, in `turns`."""
