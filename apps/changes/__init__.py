"""A project's repository, its seats' checkouts and their environment, and how work gets from there to a merge."""
