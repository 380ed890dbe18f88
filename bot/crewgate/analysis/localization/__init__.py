"""Finds the functions that most likely hold a bug, with no model."""
