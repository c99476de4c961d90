"""Plans the running of programs."""
