"""What a file is: its language, its text and syntax tree, and what its path tells."""
