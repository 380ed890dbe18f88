"""A small key service."""
