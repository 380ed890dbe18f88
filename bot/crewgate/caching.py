"""What all of crewgate's caches share."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

# `cache(key, compute)` is `compute()`, perhaps from an earlier run. Keys and values are JSON, so
# a tuple may come back as a list. None is never kept.
Cache = Callable[[Sequence[object], Callable[[], Any]], Any]


def no_cache(key: Sequence[object], compute: Callable[[], Any]) -> Any:
    return compute()


def cache_folder() -> Path:
    """Raises RuntimeError if the user has no home folder."""
    if own := os.environ.get("CREWGATE_CACHE_DIR"):
        return Path(own)
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path("~/.cache").expanduser()) / "crewgate"
