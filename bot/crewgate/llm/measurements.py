"""A model's measured speed and token size, kept in the user's cache folder between runs."""

import os
import statistics
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from crewgate.base.files import cache_folder, write_file
from crewgate.base.text import digest
from crewgate.llm.model import CHARACTERS_A_TOKEN, Speed
from crewgate.llm.streams import Collected

_KEPT = 9  # samples; their median ignores outliers, such as a model that was still loading
# Below these, a request's fixed costs outweigh what is measured.
_FEWEST_READ = 48
_FEWEST_WRITTEN = 8
_SHORTEST_SECONDS = 0.1

_Samples = list[Annotated[float, Field(gt=0, allow_inf_nan=False)]]


class _Record(BaseModel):
    reads: _Samples = []
    writes: _Samples = []
    characters_a_token: _Samples = []
    thinks: bool = False


class Measurements:
    """The figures of one model on one server. A damaged or read-only cache is ignored."""

    def __init__(self, server: str, model: str) -> None:
        self._file: Path | None = None
        self._record = _Record()
        self._last_prompt = ""
        self._lock = threading.Lock()
        with suppress(OSError, RuntimeError, ValidationError):  # RuntimeError: no home folder
            self._file = cache_folder() / "models" / f"{digest([server, model])}.json"
            self._record = _Record.model_validate_json(self._file.read_bytes())

    @property
    def speed(self) -> Speed | None:
        with self._lock:
            reads, writes = self._record.reads, self._record.writes
            if not (reads and writes):
                return None
            return Speed(statistics.median_low(reads), statistics.median_low(writes))

    @property
    def thinks(self) -> bool:
        return self._record.thinks

    def tokens_in(self, prompt: str) -> int:
        """An estimate of the prompt's tokens."""
        with self._lock:
            ratio = statistics.median(self._record.characters_a_token or [CHARACTERS_A_TOKEN])
        return max(round(len(prompt) / ratio), 1)

    def add(self, prompt: str, got: Collected, was_alone: bool) -> None:
        """Records a reply's timings. Unless `was_alone`, our clock includes time spent queued."""
        usage = got.usage
        tokens = usage.prompt_tokens or self.tokens_in(prompt)
        with self._lock:
            record, cached = self._record, usage.cached_tokens
            if cached is None:  # assume that the prefix shared with the last prompt was cached
                shared = len(os.path.commonprefix([prompt, self._last_prompt]))  # noqa: RUF071
                cached = round(tokens * shared / max(len(prompt), 1))
            self._last_prompt = prompt
            if seconds := usage.read_seconds or (was_alone and _timed(got.wait_seconds)):
                _add(record.reads, tokens - cached, seconds, _FEWEST_READ)
            if usage.write_seconds:
                _add(record.writes, usage.reply_tokens, usage.write_seconds, _FEWEST_WRITTEN)
            elif seconds := _timed(got.write_seconds):
                written = (usage.reply_tokens or got.tokens) - 1
                _add(record.writes, written, seconds, _FEWEST_WRITTEN)
            if usage.prompt_tokens >= _FEWEST_READ:
                _add(record.characters_a_token, len(prompt), usage.prompt_tokens, _FEWEST_READ)
            record.thinks = record.thinks or got.thought_tokens > 0
            self._save()

    def _save(self) -> None:
        if self._file is None:
            return
        with suppress(OSError):
            write_file(self._file, self._record.model_dump_json())


def _timed(seconds: float) -> float:
    return seconds if seconds >= _SHORTEST_SECONDS else 0


def _add(samples: list[float], amount: int, per: float, least: int) -> None:
    if amount >= least and per > 0:
        samples[:] = [*samples, amount / per][-_KEPT:]
