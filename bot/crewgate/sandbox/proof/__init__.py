"""Runs a change's tests on the base's code and on mutants, to learn what they prove."""
