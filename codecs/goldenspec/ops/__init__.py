"""What keeps a dataset healthy: lint, diff, fmt, stats and convert."""
