"""Asking a language model for more training rows."""
