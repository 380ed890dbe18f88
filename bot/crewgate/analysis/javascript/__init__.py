"""JavaScript and TypeScript: scopes, values, imports and capabilities."""
