"""Checks a reply's edits, and works out the files that they lead to."""
