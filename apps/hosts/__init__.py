"""The machines where turns run, and the link to their runners."""
