"""Shows a rule its own examples, each as a change to the tree. No code runs."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from crewgate.analysis import is_code
from crewgate.analysis.files.languages import pack_named, suffix_of
from crewgate.base.text import one_line
from crewgate.contracts.globs import Globs, from_root
from crewgate.contracts.models import Check, Example
from crewgate.contracts.policy import Module, Policy, Rule
from crewgate.gate.cases import today
from crewgate.pmo import Case
from crewgate.pmo.rules import contract_findings
from crewgate.records.base import Status
from crewgate.records.change import Change, Commit, Entry, FileChange, Snapshot
from crewgate.records.verdict import Finding

_EXAMPLE = "example:"  # starts the id of an entry that holds an example's text


def failed_examples(module: Module, rule: Rule, tree: Snapshot) -> Iterator[str]:
    for key, examples in (("refuses", rule.refuses), ("allows", rule.allows)):
        for number, example in enumerate(examples, 1):
            path, found = _tried(module, rule, example, tree)
            refusals = [each for each in found if is_a_refusal(rule, each)]
            which = f"example {number} of '{key}'"
            if found and not refusals:
                yield f"{which} cannot be tried: {found[0].message}"
            elif key == "allows" and refusals:
                yield f"{rule.id} refuses {which}: {refusals[0].message}"
            elif key == "refuses" and not refusals:
                outside = "" if module.binds(rule, path) else ", which is outside its paths"
                yield f"{rule.id} allows {which}, tried as {one_line(path)}{outside}"


def _tried(
    module: Module, rule: Rule, example: Example, tree: Snapshot
) -> tuple[str, list[Finding]]:
    """The path that the example takes, and what the rule finds in it."""
    check = rule.check or Check(human=True)
    text, message, branch = example.whole_text, "Change", "work"
    if check.in_ in ("commit", "subject"):
        text, message = None, text or ""
    elif check.in_ == "branch":
        text, branch = None, text or ""
    path = example.path
    if not path and text and check.is_on_paths:
        path, text = text.strip(), None
        if check.in_ == "file_name" and not module.binds(rule, path):
            path = posixpath.join(posixpath.dirname(_some_path(module, rule, check, tree)), path)
    path = from_root(path or _some_path(module, rule, check, tree))
    before = {path: example.was, **dict.fromkeys(example.with_)}
    if example.was is None and check.files and "added" not in check.files:
        before[path] = None if example.text is not None and example.path else "old\n"
    is_deleted = example.deleted or (check.files == ["deleted"] and not example.path)
    after = {path: None if is_deleted else "new\n" if text is None else text}
    after |= dict.fromkeys(example.with_, "new\n")
    if is_deleted:
        before[path] = before[path] or "old\n"
    old, new = _Overlay(tree, before, "old"), _Overlay(tree, after, "new")
    files = [FileChange(each, old.entry(each), new.entry(each)) for each in after]
    commit = Commit("example", False, "", "", {}, files, frozenset(), message)
    case = Case(
        workflow="example",
        policy=Policy(modules=(structs.replace(module, rules=(rule,)),)),
        change=Change("base", "base", "head", "", files, [commit], old, new),
        date=today(),
        claimed_by="example",
        base_ref="\0",
        head_ref=branch,
    )
    return path, contract_findings(case)


def is_a_refusal(rule: Rule, finding: Finding) -> bool:
    is_unchecked = rule.check is None or finding.about == "unchecked"
    return finding.rule == rule.id and not (is_unchecked and finding.status is Status.RESERVE)


def _some_path(module: Module, rule: Rule, check: Check, tree: Snapshot) -> str:
    """A file of the commonest kind that the rule binds, or else a path that it would bind."""
    suffixes = pack_named(check.language).suffixes.split() if check.language else []
    samples = [*(rule.paths or Globs([])).samples().values(), *module.paths.samples().values()]
    samples = [*(f"{path}.{suffix}" for path in samples for suffix in suffixes[:1]), *samples]
    for paths in (tree.files(), samples):
        bound = [path for path in paths if module.binds(rule, path)]
        bound = [path for path in bound if not suffixes or suffix_of(path) in suffixes]
        if bound:
            counts = Counter(map(suffix_of, bound))
            return max(bound, key=lambda path: (is_code(path), counts[suffix_of(path)]))
    return samples[0] if samples else "example"


class _Overlay:
    """A tree with some texts set, or removed by None."""

    def __init__(self, tree: Snapshot, texts: Mapping[str, str | None], side: str) -> None:
        self._tree = tree
        self._texts = texts
        self._prefix = f"{_EXAMPLE}{side}:"

    def entry(self, path: str) -> Entry | None:
        if path not in self._texts:
            return self._tree.entry(path)
        return None if self._texts[path] is None else Entry("100644", self._prefix + path)

    def files(self, folder: str = "") -> dict[str, Entry]:
        own = (path for path in self._texts if not folder or path.startswith(f"{folder}/"))
        entries = {**self._tree.files(folder), **{path: self.entry(path) for path in own}}
        return {path: entry for path, entry in entries.items() if entry}

    def folders(self) -> Sequence[str]:
        return self._tree.folders()

    def read(self, entry: Entry) -> bytes:
        if not entry.oid.startswith(self._prefix):
            return self._tree.read(entry)
        return (self._texts[entry.oid.removeprefix(self._prefix)] or "").encode(errors="replace")
