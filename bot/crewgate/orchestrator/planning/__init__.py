"""Decides who does which task, and in which order."""
