"""Policies as frozen data, and applying them to text."""
