"""Takes a story to a verdict. It plans, merges and sends work back, and writes no code itself."""
