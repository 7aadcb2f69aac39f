"""Jobs, search spaces and training recipes."""
