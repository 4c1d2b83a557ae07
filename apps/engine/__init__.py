"""Admits a turn, builds its prompt, drives it over the runner's link and saves what comes of it."""
