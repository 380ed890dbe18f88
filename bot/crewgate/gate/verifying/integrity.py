"""Finds records that were edited, removed, reordered or slipped in."""

from collections.abc import Iterator, Mapping, Sequence

from crewgate.gate.verifying.report import Fault, Kind
from crewgate.records import seals
from crewgate.records.decision import Decision
from crewgate.records.names import is_ledger_path
from crewgate.records.verdict import Verdict
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import Repository, decode
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import Mainline, diff_many
from crewgate.repository.snapshots import CommitSnapshot

Records = Mapping[str, Verdict | Decision]


def faults(repository: Repository, ledger: Ledger, records: Records) -> Iterator[Fault]:
    yield from _files(repository, ledger)
    yield from _chain(ledger, records)
    yield from _history(repository, ledger, records)
    yield from _rewinds(repository, ledger)


def stray_copies(repository: Repository, ledgers: Sequence[Ledger]) -> Iterator[Fault]:
    """The copies that deliveries brought in outlive a ledger that was cut short."""
    head = repository.find_commit("HEAD")
    copies = CommitSnapshot(repository, head).files("verdicts") if head else {}
    for path, entry in copies.items():
        originals = {ledger.entry(path) for ledger in ledgers} - {None}
        if is_ledger_path(path) and not originals:
            message = "HEAD has this copy, and no ledger has the record"
            yield Fault(path=path, kind="removed", message=message)
        elif is_ledger_path(path) and entry not in originals:
            yield Fault(path=path, kind="edited", message="HEAD's copy differs from the ledger's")


def _files(repository: Repository, ledger: Ledger) -> Iterator[Fault]:
    known: set[str] = set()
    for workflow in ledger.workflows():
        verdicts = ledger.verdict_paths(workflow)
        known.update(verdicts, ledger.decision_paths(workflow))
        expected = (
            f"verdicts/{workflow}/{number:03}.yaml" for number in range(1, len(verdicts) + 1)
        )
        for path in expected:
            if not ledger.entry(path):
                yield Fault(path=path, kind="removed", message="the numbers skip it")
    files = CommitSnapshot(repository, ledger.tip or "").files("verdicts")
    for path in filter(is_ledger_path, files):
        if path not in known:
            yield Fault(path=path, kind="inserted", message="crewgate gives no record this name")
        elif not seals.is_intact(path, content := ledger.content(path)):
            folder = path.rpartition("/")[0]
            siblings = (f"{folder}/{name}" for name in ledger.children(folder))
            if origin := next((each for each in siblings if seals.is_intact(each, content)), None):
                yield Fault(path=path, kind="reordered", message=f"it was recorded as {origin}")
            else:
                yield Fault(path=path, kind="edited", message="its seal does not match its content")


def _chain(ledger: Ledger, records: Records) -> Iterator[Fault]:
    """Each record names the one before it, so they make a single line."""
    followers: dict[str | None, str] = {}
    for path, record in records.items():
        link = record.previous
        rival = followers.setdefault(link.path if link else None, path)
        if rival != path:
            place = f"follow {link.path}" if link else "be the first record"
            yield Fault(path=path, kind="inserted", message=f"it and {rival} both claim to {place}")
        if link and not ledger.entry(link.path):
            yield Fault(path=link.path, kind="removed", message=f"{path} was recorded after it")
        elif link and link.path in records and records[link.path].seal != link.seal:
            message = f"it is not the record that {path} was recorded after"
            yield Fault(path=link.path, kind="edited", message=message)


def _history(repository: Repository, ledger: Ledger, records: Records) -> Iterator[Fault]:
    line = Mainline(repository, ledger.tip or "")
    diffs = line.diffs(line.commits, "verdicts")
    added: dict[str, int] = {}
    for position, commit in enumerate(line.commits):
        files = [file for file in diffs.get(commit, ()) if is_ledger_path(file.path)]
        for path, old, new in files:
            added.setdefault(path, position)
            if old:
                message = f"the commit {commit[:10]} {'changes' if new else 'deletes'} it"
                yield Fault(path=path, kind="edited" if new else "removed", message=message)
        # The last record has no successor to vouch for it, and an amended commit keeps its message.
        trailers = parse_trailers(decode(repository.read_object(commit)))
        for path, seal in zip(trailers.get("record", ()), trailers.get("seal", ()), strict=False):
            if not is_ledger_path(path):
                continue
            if not ledger.entry(path):
                yield Fault(path=path, kind="removed", message=f"{commit[:10]} recorded it")
            elif path in records and records[path].seal != seal:
                yield Fault(path=path, kind="edited", message=f"{commit[:10]} recorded another")
    for path, record in records.items():
        if record.previous and added.get(record.previous.path, 0) > added[path]:
            message = f"it was committed before {record.previous.path}, which it follows"
            yield Fault(path=path, kind="reordered", message=message)


def _rewinds(repository: Repository, ledger: Ledger) -> Iterator[Fault]:
    """This clone's reflog remembers records that a reset or a forced push dropped."""
    earlier = repository.optional("rev-list", "--walk-reflogs", ledger.ref, "--") or ""
    dropped = repository.text("rev-list", "--stdin", stdin=f"^{ledger.tip}\n{earlier}".encode())
    diffs = diff_many(repository, [[sha] for sha in dropped.split()], "verdicts")
    for commit, files in diffs.items():
        for path, old, new in files:
            if is_ledger_path(path) and not old and ledger.entry(path) != new:
                message = f"this clone saw it in {commit[:10]}, before the branch was rewritten"
                kind: Kind = "edited" if ledger.entry(path) else "removed"
                yield Fault(path=path, kind=kind, message=message)
