"""The `/pmo` commands, and who may give them."""
