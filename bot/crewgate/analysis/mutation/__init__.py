"""The statements that a change touches, and small faults to put in them."""
