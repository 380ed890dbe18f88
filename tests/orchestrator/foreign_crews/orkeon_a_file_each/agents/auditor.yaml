role: Licence auditor
goal: Find what we may not ship
max_iter: 3
