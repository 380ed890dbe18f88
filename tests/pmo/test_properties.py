"""Seeded properties of the judge, on changes made up in memory."""

import dataclasses
import datetime
import hashlib
from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from crewgate import pmo
from crewgate.contracts.loader import load_policy
from crewgate.pmo.decisions import decision_on
from crewgate.records.base import Gate, Status
from crewgate.records.change import Change, Commit, Entry, FileChange
from crewgate.records.decision import Choice, Ruling
from crewgate.records.dossier import Dossier, ExceptionRequest

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

DAY = datetime.date(2030, 6, 1)
OWNED = {"backend": "src/storage/", "cloud": "src/api/"}
CONTRACTS = {
    "contracts/storage.yaml": b"""code_contract: {module: storage, owner: backend,
        paths: src/storage/**, interfaces: Keys, forbidden: Direct filesystem access}""",
    "contracts/api.yaml": b"""code_contract: {module: api, owner: cloud, paths: src/api/**,
        invariants: [Stays quick, {text: Reviewed, check: {human: true}}]}""",
}
PATHS = st.sampled_from(
    [
        *(f"{folder}{name}" for folder in OWNED.values() for name in ("a.py", "b.py", "é/c.py")),
        *("src/storage2/a.py", "src/Storage/a.py", "src/storage.py", "x/src/api/a.py"),
        *("tests/test_a.py", "README.md", "CODEOWNERS", ".github/workflows/ci.yml"),
        *("verdicts/US-1/001.yaml", "reports/US-2/backend/notes.md", "reports/US-1/cloud/run.py"),
    ]
)
CONTENTS = st.sampled_from(
    [
        *(b"", b"SIZE = 8\n", b"open('a')\n", b"open('a')\nopen('a')\n", b"def (:\n", b"\0\xff"),
        *(b"class Keys:\n    def get(self): ...\n", b"class Keys: ...\n", b"import leftpad\n"),
        *(b"def test_a():\n    assert 1\n", b"x = 1  # type: ignore\n"),
    ]
)
AGENTS = st.sampled_from([None, *OWNED, "stranger"])
EDITS = st.dictionaries(
    PATHS,
    st.tuples(st.none() | CONTENTS, st.none() | CONTENTS, AGENTS).filter(lambda e: e[0] != e[1]),
    min_size=1,
    max_size=8,
)


@dataclass
class Tree:
    contents: dict[str, bytes]

    def entry(self, path):
        if path in self.contents:
            return Entry("100644", hashlib.sha1(self.contents[path]).hexdigest())
        return Entry("040000", path) if path and self.files(path) else None

    def files(self, folder=""):
        prefix = f"{folder}/" if folder else ""
        return {path: self.entry(path) for path in self.contents if path.startswith(prefix)}

    def folders(self):
        parts = [path.split("/") for path in self.contents]
        return sorted({"/".join(each[:depth]) for each in parts for depth in range(1, len(each))})

    def read(self, entry):
        if entry.is_submodule:  # a commit, for its message
            return b"\n\nChange\n"
        return BLOBS[entry.oid]


BLOBS = {}


def case_of(edits):
    """A commit for each author, in a fixed order; their files come in the order of `edits`."""
    before, after = (
        Tree(CONTRACTS | {path: e[side] for path, e in edits.items() if e[side] is not None})
        for side in (0, 1)
    )
    for content in [*before.contents.values(), *after.contents.values()]:
        BLOBS[hashlib.sha1(content).hexdigest()] = content
    files = [FileChange(path, before.entry(path), after.entry(path)) for path in edits]
    commits = [
        Commit(
            sha=f"{number:040}",
            is_merge=False,
            author_name="Maintainer",
            author_email="maintainer@example.com",
            trailers={"agent": [agent]} if agent else {},
            files=[file for file in files if edits[file.path][2] == agent],
            conflicts=frozenset(),
        )
        for number, agent in enumerate(sorted({edit[2] for edit in edits.values()}, key=str))
    ]
    change = Change("base", "base", "head", "tree", files, commits, before, after)
    return pmo.Case("US-1", load_policy(before), change, DAY)


def approval_of_everything(case, until=None):
    rules = {finding.rule for finding in pmo.judge(case).findings}
    requests = [ExceptionRequest(rule=rule, reason="Please", by="author") for rule in sorted(rules)]
    asked = dataclasses.replace(case, gate=Gate.EXCEPTION, dossier=Dossier(exceptions=requests))
    ruling = Ruling(
        workflow="US-1",
        escalation="verdicts/US-1/001.yaml",
        choice=Choice.APPROVE,
        by="maintainer",
        established="a test",
        reason="Agreed",
        date=DAY,
        until=until,
    )
    return decision_on(pmo.judge(asked), ruling)


@seeded
@given(EDITS, st.data())
def test_a_verdict_does_not_depend_on_file_order(edits, data):
    shuffled = dict(data.draw(st.permutations(list(edits.items()))))

    assert pmo.judge(case_of(shuffled)) == pmo.judge(case_of(edits))


@seeded
@given(EDITS, st.just({}) | EDITS, st.none() | st.dates())
def test_a_waiver_never_makes_a_verdict_worse_and_hides_no_finding(edits, later_edits, until):
    approval = approval_of_everything(case_of(edits), until)
    case = case_of(edits | later_edits)

    without, waived = pmo.judge(case), pmo.judge(dataclasses.replace(case, decisions=[approval]))

    assert waived.status.severity <= without.status.severity
    kept = sorted(finding.fingerprint for finding in [*waived.findings, *waived.waived])
    assert kept == sorted(finding.fingerprint for finding in without.findings)
    rewritten = {p for p, edit in later_edits.items() if edits.get(p, ())[:2] != edit[:2]}
    assert not [f for f in waived.waived if f.path in rewritten and f.rule != "DEPENDENCY"]


@seeded
@given(EDITS, st.sampled_from([*OWNED, "stranger"]), st.sampled_from(Gate), st.data())
def test_a_change_outside_the_perimeter_is_never_go(edits, agent, gate, data):
    path = data.draw(PATHS.filter(lambda path: not path.startswith(OWNED.get(agent, "\0"))))
    old, new, _ = data.draw(st.sampled_from(list(edits.values())))
    case = dataclasses.replace(case_of(edits | {path: (old, new, agent)}), gate=gate)

    verdict = pmo.judge(case)

    assert verdict.status is Status.NON_CONFORME
    assert ("PERIMETER", path, agent) in {(f.rule, f.path, f.agent) for f in verdict.findings}
