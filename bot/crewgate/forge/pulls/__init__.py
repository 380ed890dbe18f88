"""Reads a pull request's state, judges it, and records the verdict."""
