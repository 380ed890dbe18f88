"""Runs the tool calls and lookups that a model makes."""
