"""After a verdict: which tasks are done again, and what they are told."""
