"""Reads the YAML that users write, so that every fault is named with its file and line."""

import hashlib
import re

from crewgate.base.errors import ConfigError, Faults
from crewgate.base.lazy import Cache, no_cache
from crewgate.base.structs import Location, S, read_section

MAX_BYTES = 1_000_000
_SLIPS = {
    r"^\t": "indent with spaces, not tabs",
    r"^ *(- +)?([\w-]+:|-)?\xa0": "this line has a no-break space; type a plain one",
    r"^```": "remove the Markdown fence around the file",
}


class Document:
    """One YAML document. Scalars stay text until a model types them: `no` and `1.10` survive."""

    def __init__(
        self, path: str, source: bytes | str, first_line: int = 1, cache: Cache = no_cache
    ) -> None:
        self.path = path
        self._source = source
        self._first_line = first_line
        if len(source) > MAX_BYTES:
            raise ConfigError(path, None, f"the file is over the limit of {MAX_BYTES:,} bytes")
        content = source if isinstance(source, bytes) else source.encode(errors="surrogatepass")
        self.value, self._lines = cache(("yaml", hashlib.sha256(content).hexdigest()), self._parse)

    def validate(self, section: type[S]) -> S:
        found, mistakes = read_section(section, {} if self.value is None else self.value)
        faults = (self.likely_error(each.location, str(each)) for each in mistakes)
        Faults(sorted(faults, key=lambda fault: fault.line or 0)).raise_any()
        return found

    def likely_error(self, location: Location, problem: str) -> ConfigError:
        """As `error`, unless a typing slip on that line or beside it explains the fault."""
        fault, slip = self.error(location, problem), self._typing_slip()
        return slip if slip and abs((slip.line or 0) - (fault.line or 0)) < 2 else fault

    def error(self, location: Location, problem: str) -> ConfigError:
        return ConfigError(self.path, self.line(location), problem)

    def line(self, location: Location) -> int:
        """The line of the value at `location`, or of the nearest one above it that exists."""
        line, inner = self._lines
        for step in location:
            steps = range(len(inner)) if isinstance(inner, list) else inner or ()
            if step in steps:
                line, inner = inner[step]
        return self._first_line + int(line)

    def _parse(self) -> object:
        from crewgate.base.yaml_text import YamlFault, read_plain  # a warm cache needs no PyYAML

        try:
            return read_plain(self._source)
        except YamlFault as fault:
            line = None if fault.line is None else self._first_line + fault.line
            slip = self._typing_slip() if fault.is_syntax else None
            raise slip or ConfigError(self.path, line, str(fault)) from None

    def _typing_slip(self) -> ConfigError | None:
        """The likely cause of a fault, where the eye would miss it or the parser misplace it."""
        source = self._source
        text = source if isinstance(source, str) else source.decode("utf-8-sig", "replace")
        for slip, problem in _SLIPS.items():
            if found := re.search(slip, text, re.MULTILINE):
                line = self._first_line + text.count("\n", 0, found.start())
                return ConfigError(self.path, line, f"broken YAML: {problem}")
        return None
