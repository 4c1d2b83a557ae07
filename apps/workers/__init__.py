"""The AI personas of a project."""
