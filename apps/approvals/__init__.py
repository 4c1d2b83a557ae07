"""Judges every tool call, and asks people where the policy does not settle it."""
