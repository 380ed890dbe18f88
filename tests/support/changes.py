"""Changes held in memory, for the many small cases of the rules that look inside files."""

import datetime
import hashlib
import textwrap

from crewgate.contracts.loader import load_policy
from crewgate.pmo import Case
from crewgate.pmo.rules import apply_rules
from crewgate.records.change import Change, Entry, FileChange


class Tree:
    def __init__(self, files, objects):
        self._objects = objects
        self._files = {}
        self.reads, self.listings = [], []
        for path, text in files.items():
            if text is not None:
                data = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
                self._files[path] = Entry("100644", hashlib.sha1(data).hexdigest())
                objects[self._files[path].oid] = data

    def entry(self, path):
        is_folder = any(file.startswith(f"{path}/") for file in self._files)
        return Entry("040000", path) if is_folder else self._files.get(path)

    def files(self, folder=""):
        self.listings.append(folder)
        prefix = f"{folder}/" if folder else ""
        return {path: entry for path, entry in self._files.items() if path.startswith(prefix)}

    def read(self, entry):
        self.reads.append(entry.oid)
        return self._objects[entry.oid]


def case_of(base, edits, agent="bot"):
    """`edits` are laid over `base`. None deletes."""
    objects = {}
    before, after = Tree(base, objects), Tree(base | edits, objects)
    files = [FileChange(path, before.entry(path), after.entry(path)) for path in edits]
    change = Change("base", "base", "head", "tree", files, [], before, after)
    return Case("US-1", load_policy(before), change, datetime.date(2026, 1, 1), claimed_by=agent)


def findings(rule, base, edits, agent="bot"):
    return [it for it in apply_rules(case_of(base, edits, agent)) if it.rule == rule]


def status(rule, base, edits, agent="bot"):
    found = [it.status for it in findings(rule, base, edits, agent)]
    return max(found, key=lambda it: it.severity, default="GO")


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)
