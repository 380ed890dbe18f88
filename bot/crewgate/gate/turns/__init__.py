"""A coding agent's turn: what its tools wrote until it stopped, and the findings in that.

The work tree also holds the user's own work, which can change at any moment. So the agent answers
only for what changed while one of its tools ran.
"""
