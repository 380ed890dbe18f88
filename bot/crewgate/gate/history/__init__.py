"""What landed under which verdict. `changes.BranchHistory` answers; each output only shows that."""
