"""What `crewgate doctor` checks, mends and rehearses on a forge."""
