"""One agent at work: its model, what it is shown, and the edits that it may make."""
