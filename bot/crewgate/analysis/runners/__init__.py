"""What steers a test runner: hooks in code, commands, and the settings that select tests."""
