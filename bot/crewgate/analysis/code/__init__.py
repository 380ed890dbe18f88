"""Readers that serve every language, by what its pack says."""
