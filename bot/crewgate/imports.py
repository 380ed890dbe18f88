"""Loads what a registry names, on first use, so that a command imports only what it needs."""

from importlib import import_module
from typing import Any


def load(package: str, reference: str) -> Any:
    """`reference` is "module:name", with the module relative to `package`."""
    module, _, name = reference.partition(":")
    return getattr(import_module(f"{package}.{module}"), name)
