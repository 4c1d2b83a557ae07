"""The site as a whole: its home page, its first-run wizard and its health."""
