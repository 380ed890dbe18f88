"""The policy: the PMO's own settings, the code contracts, and the perimeters that follow."""
