"""Choosing trials, and running them on Ray Tune."""
