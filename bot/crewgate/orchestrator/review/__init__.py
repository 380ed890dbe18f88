"""Agents review each other's work before the verdict."""
