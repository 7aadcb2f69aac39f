"""The run folder, and the statistics drawn from it."""
