"""Repositories and checkouts on a host.

A project has a bare mirror, and each channel a bare repository for its seats' branches. No worker can write to either,
so git runs on them directly. A seat's checkout borrows their objects, and git touches it only from inside a sandbox.
"""
