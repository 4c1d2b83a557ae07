"""The chat as people meet it: its pages, its socket and its API."""
