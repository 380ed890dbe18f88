"""A run's agents: what each has, what it is handed, and how it is asked."""
