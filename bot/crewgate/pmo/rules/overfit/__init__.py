"""OVERFIT."""
