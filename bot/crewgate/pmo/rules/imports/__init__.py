"""The `imports` check: what it names, where imports lead, and the chains that they form."""
