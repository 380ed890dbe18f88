"""Real VS Code in a real browser, and ledgers to show in it."""
