"""Records on the ledger, pushes, and writes what people see."""
