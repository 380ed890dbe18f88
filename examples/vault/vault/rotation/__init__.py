"""When keys are replaced."""
