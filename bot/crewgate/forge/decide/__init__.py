"""Functions from the facts to what must be done. They write nothing."""
