"""What every kind of agent works with: its assignment, its workspace and its model."""
