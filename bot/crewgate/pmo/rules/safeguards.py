"""SAFEGUARD: an agent turns off what protects users or their data."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crewgate.analysis import Facts, Use
from crewgate.analysis.files.languages import safeguards_contract
from crewgate.analysis.files.roles import artifact_of, is_lock_file, is_page, is_test_code
from crewgate.base.documents import Document
from crewgate.contracts.models import ContractFile, RuleEntry
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.pmo.sightings import Sighting, newly_added
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

# Each line that `packs/safeguards.yaml` forbids holds a word and a switch, so few changes load it.
_WORDS = (
    *("verif", "cert", "ssl", "hostname", "unauthori", "https", "trust", "insecure", "arbitrary"),
    *("curl", "hostkey", "host_key", "autoadd", "sign", "gpg", "csrf", "forgery", "protection"),
    *("destroy", "termination", "snapshot", "data-loss", "public_", "publicly"),
    *("publicacls", "publicbuckets", "row level", "policy", "encrypt"),
)
_SWITCHES = (
    *("true", "false", "0", "1", "yes", "no", "unverified", "verifier", "trust", "dangerous"),
    *(
        "arbitrary",
        "curl",
        "--",
        "csrf",
        "forgery",
        "authenticity",
        "security",
        "policy",
        "sslmode",
    ),
)
_OFF_UNLESS_SET = r"(?i)protection|prevent_destroy|termination|encrypted"
_TURNED_OFF = {
    "true": "false",
    "false": "true",
    "True": "False",
    "False": "True",
    "Retain": "Delete",
    "RETAIN": "DESTROY",
    "require": "disable",
    "verify-full": "disable",
}
_LONGEST_LINE = 1000


class _WasOn(NamedTuple):
    """A line that turns a safeguard on, on one side of the change."""

    seen: Sighting


class Safeguards(FileRule[Sighting | _WasOn]):
    def read(self, edit: Edit) -> Iterator[Sighting | _WasOn]:
        path = edit.path
        is_in_use = not (is_test_code(path) or is_page(path) or is_lock_file(path))
        if not (edit.agent and is_in_use) or artifact_of(path) or path.startswith("contracts/"):
            return
        old, new = _lines(edit.old), _lines(edit.new)
        if sorted(old.values()) == sorted(new.values()):
            return
        for lines, is_new in ((old, False), (new, True)):
            for number, line in lines.items():
                if what := _turned_off_by(line):
                    yield Sighting(path, Use(what, number, line), is_new)
                elif what := _turned_off_by(_opposite(line)):
                    yield _WasOn(Sighting(path, Use(what, number, line), is_new))

    def findings(self, notes: list[Sighting | _WasOn]) -> Iterator[Finding]:
        # With the sides swapped, what is new is what the change takes away.
        on = [note.seen for note in notes if isinstance(note, _WasOn)]
        lost = newly_added(self.case, [seen._replace(is_new=not seen.is_new) for seen in on], True)
        were_on = {(seen.path, seen.use.name) for seen in lost}
        off = newly_added(self.case, [note for note in notes if isinstance(note, Sighting)], True)
        lines: dict[tuple[str, str], int | None] = {
            (seen.path, seen.use.name): None
            for seen in lost
            if re.search(_OFF_UNLESS_SET, seen.use.code)
        }
        lines |= {(seen.path, seen.use.name): seen.use.line for seen in reversed(off)}
        for (path, what), line in lines.items():
            if (path, what) not in were_on and _entries()[what].status == "ESCALADE":
                continue
            yield built_in(
                "SAFEGUARD",
                Status.ESCALADE if (path, what) in were_on else Status.RESERVE,
                f"{path} turns off {what}",
                f"keep {what} in {path} and mend what it refuses, or see that this is wanted",
                path=path,
                line=line,
                agent=self.case.agent_of(path),
                about=what,
            )


def _lines(file: Facts | None) -> dict[int, str]:
    lines = file.code_lines_with(_WORDS) if file else {}
    return {
        number: line
        for number, line in lines.items()
        if any(map(line.lower().replace("=none", "").__contains__, _SWITCHES))
    }


def _opposite(line: str) -> str:
    return re.sub(r"[\w-]+", lambda word: _TURNED_OFF.get(word[0], word[0]), line)


def _turned_off_by(line: str) -> str | None:
    for what, entry in _entries().items() if len(line) <= _LONGEST_LINE else ():
        if entry.check and entry.check.regex and re.search(entry.check.regex, line):
            return what
    return None


@cache
def _entries() -> dict[str, RuleEntry]:
    contract = Document("safeguards", safeguards_contract()).validate(ContractFile).code_contract
    return {entry.text: entry for entry in contract.forbidden}
