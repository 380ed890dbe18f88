"""Python: scopes, values, imports and capabilities."""
