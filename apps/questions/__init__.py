"""Questions that workers put to people. Nobody waits: the answer is a new message."""
