"""Runs the plan's tasks, and merges what they deliver."""
