"""Seats, chains, deliveries and turns, and the one action that sends and routes a message."""
