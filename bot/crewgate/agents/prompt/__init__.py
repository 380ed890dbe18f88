"""What a model is shown for a task."""
