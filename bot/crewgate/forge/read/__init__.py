"""Gathers the facts: the pull request, its past, what people said, and who they are."""
