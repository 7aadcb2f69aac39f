"""Immutable versions of policies, their aliases and their synonym tables."""
