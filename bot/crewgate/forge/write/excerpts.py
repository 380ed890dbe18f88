"""What the pages quote from a change: its lines, grave reviews, and new rules in words."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crewgate.analysis.secrets import redact
from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.text import counted
from crewgate.pmo import Case
from crewgate.pmo.rules.secrets import secret_values
from crewgate.records.change import Snapshot
from crewgate.records.names import reports_folder
from crewgate.records.verdict import Verdict

_MAX_BYTES = 200_000
_MAX_LINES, _AROUND, _MAX_WIDTH = 30, 4, 200
_LEVEL = r"(?:high|critical|blocker)"
_GRAVE = re.compile(
    rf"\b{_LEVEL.upper()}\b(?![_-][A-Za-z])"
    rf"|(?i:(?:severity|risk|priority)\W{{1,6}}{_LEVEL}\b|\b{_LEVEL}[ -](?:severity|risk)"
    rf"|[\[(*|] ?{_LEVEL} ?[\])*|:]|^[\W\d]*{_LEVEL}\W*(?::|$))"
)
_DENIED = re.compile(
    rf"\b(?:no|not|nothing|zero|0)\b[^.:;]{{0,30}}\b{_LEVEL}\b|\b{_LEVEL}\W+(?:none|0)\W*$",
    re.IGNORECASE,
)
_RULES = {"forbidden": "forbids", "invariants": "requires"}


@dataclass(frozen=True)
class ReviewerReport:
    agent: str
    path: str
    grave: list[tuple[int, str]]  # the lines that it rates high or critical


@dataclass(frozen=True)
class Excerpts:
    case: Case
    verdict: Verdict

    def lines(self, path: str, line: int | None) -> str | None:
        """The file's change as a diff, or the part of it around `line`."""
        change = self.case.change
        old, new = (self.read(tree, path) for tree in (change.before, change.after))
        if old is None or new is None:
            return None
        rows = list(_rows(old.splitlines(), new.splitlines(), line))
        if left := rows[_MAX_LINES:]:
            rows[_MAX_LINES:] = [f"… and {counted(len(left), 'more line')}"]
        return "\n".join(row[:_MAX_WIDTH] for row in rows) or None

    def reports(self) -> list[ReviewerReport]:
        """Those that the crew's agents wrote, which are otherwise only files of the change."""
        found = []
        for agent in dict.fromkeys(delivery.agent for delivery in self.verdict.dossier.deliveries):
            folder = reports_folder(self.case.workflow, agent)
            for file in (f for f in self.case.files if f.new and f.path.startswith(folder)):
                text = self.read(self.case.change.after, file.path) or ""
                found.append(ReviewerReport(agent, file.path, list(grave_lines(text))))
        return found

    def read(self, tree: Snapshot, path: str) -> str | None:
        """With secrets masked. Empty if the file is absent, and None if it cannot be quoted."""
        entry = tree.entry(path)
        if entry is None:
            return ""
        if not entry.is_file or path in self._paths_with_secrets:
            return None
        data = tree.read(entry)
        if len(data) > _MAX_BYTES or b"\0" in data:
            return None
        return redact(data.decode(errors="replace"), self.secrets)

    @cached_property
    def _paths_with_secrets(self) -> set[str | None]:
        findings = [*self.verdict.findings, *self.verdict.waived]
        return {finding.path for finding in findings if finding.rule == "SECRET"}

    @cached_property
    def secrets(self) -> frozenset[str]:
        return secret_values(self.case) if self._paths_with_secrets else frozenset()


def grave_lines(report: str) -> Iterator[tuple[int, str]]:
    """A heading, or a line that holds little but the rating, brings the next line with it."""
    lines = [(n, line.strip()) for n, line in enumerate(report.split("\n"), 1) if line.strip()]
    for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=False):
        if _GRAVE.search(line):
            is_heading = line.startswith("#") or len(line.split()) < 4
            text = re.sub(r"^[#>*\s-]+|\*\*", "", line)
            text += f" {following.lstrip('#>*- ')}" if is_heading else ""
            if not _DENIED.search(line) and not _DENIED.search(text[: len(line) + 6]):
                yield number, text.strip()


def _rows(old: list[str], new: list[str], line: int | None) -> Iterator[str]:
    matcher = difflib.SequenceMatcher(None, old, new)
    groups = [matcher.get_opcodes()] if line else matcher.get_grouped_opcodes(2)
    for group in groups:
        rows: list[tuple[int, str]] = []
        for kind, old_start, old_end, start, end in group:
            if kind != "equal":
                rows += [(start + 1, f"-      {text}") for text in old[old_start:old_end]]
            sign = " " if kind == "equal" else "+"
            rows += [(n + 1, f"{sign}{n + 1:>4}  {new[n]}") for n in range(start, end)]
        yield from (text for number, text in rows if not line or abs(number - line) <= _AROUND)


def in_words(path: str, old: str, new: str) -> list[str]:
    """Nothing for a file that is no contract, or that cannot be read."""
    try:
        before, after = (Document(path, text).value or {} for text in (old, new))
    except ConfigError:
        return []
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return []
    key = next((key for key in ("code_contract", "pmo") if key in before or key in after), None)
    if key is None:
        return []
    was, now = (side.get(key) or {} for side in (before, after))
    if not (isinstance(was, dict) and isinstance(now, dict)):
        return []
    subject = "The policy" if key == "pmo" else str(now.get("module") or was.get("module"))
    sentences = list(_changes(subject, was, now))
    if key == "code_contract" and not (was and now):
        fate = "gets its first contract" if now else "loses its contract"
        sentences = [f"{subject} {fate}", *(each for each in sentences if "`module`" not in each)]
    return sentences or ["Only its layout or its comments change"]


def _changes(subject: str, was: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in {**was, **now}:
        if key not in _RULES:
            yield from (f"{subject}: {said}" for said in _value(key, was.get(key), now.get(key)))
            continue
        old, new = _rules(was.get(key)), _rules(now.get(key))
        for text in {**old, **new}:
            if text not in new:
                yield f'{subject} no longer {_RULES[key]} "{text}"'
            elif text not in old:
                details = [said for k, v in new[text].items() for said in _value(k, None, v)]
                yield "; ".join([f'{subject} now {_RULES[key]} "{text}"', *details])
            else:
                yield from (f'"{text}": {said}' for said in _value("", old[text], new[text]))


def _rules(entries: object) -> dict[str, dict[str, Any]]:
    """Each rule's other keys, by its text."""
    listed = entries if isinstance(entries, list) else [entries] if entries else []
    rules = (rule if isinstance(rule, dict) else {"text": rule} for rule in listed)
    return {str(rule.get("text")): {k: v for k, v in rule.items() if k != "text"} for rule in rules}


def _value(key: str, old: Any, new: Any) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        old, new = old or {}, new or {}
        for inner in {**old, **new}:
            yield from _value(f"{key}.{inner}".lstrip("."), old.get(inner), new.get(inner))
    elif isinstance(old, list) and isinstance(new, list):
        moves = [f"gains {_shown(item)}" for item in new if item not in old]
        moves += [f"loses {_shown(item)}" for item in old if item not in new]
        yield f"`{key}` {', '.join(moves) or 'changes its order'}"
    elif new is None:
        yield f"`{key}` is removed. It was {_shown(old)}"
    elif old is None:
        yield f"`{key}` is set to {_shown(new)}"
    else:
        yield f"`{key}` changes from {_shown(old)} to {_shown(new)}"


def _shown(value: object) -> str:
    if isinstance(value, list) and value:
        return ", ".join(map(_shown, value))
    return f"`{value if isinstance(value, str) else json.dumps(value, default=str)}`"
