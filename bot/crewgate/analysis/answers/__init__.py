"""Source that is written for its tests: fixed answers to fixed inputs, and checks for a runner."""
