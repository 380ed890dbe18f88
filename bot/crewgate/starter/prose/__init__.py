"""Drafts rules from the instructions that a project has written for coding agents."""
