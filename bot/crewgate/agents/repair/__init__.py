"""Asks a model to correct one function, and puts its answer into the file."""
