"""Adapters that hand a policy to other libraries. Each module imports its own library."""
