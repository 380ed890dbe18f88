"""All Git access: changes, worktrees, branches and the ledger."""
