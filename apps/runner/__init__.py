"""The daemon that runs agent CLIs in sandboxes. It knows nothing of Django or the database."""
