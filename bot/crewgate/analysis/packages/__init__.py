"""Third-party packages: those that a manifest declares, and those that an import may stand for."""
