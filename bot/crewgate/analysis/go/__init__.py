"""What Go's pack cannot say: its scopes, its packages and its declarations."""
