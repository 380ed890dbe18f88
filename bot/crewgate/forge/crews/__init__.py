"""A crew on a forge: when it starts, and how its work reaches the pull request."""
