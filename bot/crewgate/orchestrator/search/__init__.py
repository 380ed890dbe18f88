"""Searches for a bug's fix: finds what fails today, and tests each candidate against it."""
