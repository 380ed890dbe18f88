"""What an agent remembers of its own work, and what it can look up in the crew's documents."""
