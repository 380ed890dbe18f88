"""Ollama: its server, its protocol, and getting models into it."""
