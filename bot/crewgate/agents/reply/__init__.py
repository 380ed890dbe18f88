"""Reads a model's reply into edits, tool calls and remarks."""
