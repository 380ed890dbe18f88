"""The jobs of the workflow. Each file has a `run`, which `crewgate github` calls."""
