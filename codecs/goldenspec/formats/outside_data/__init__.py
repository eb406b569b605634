"""Looks for what a file holds besides its records."""
