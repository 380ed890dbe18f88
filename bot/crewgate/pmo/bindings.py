"""What a decision on a finding is bound to: the rule's words, its approvers and the files."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import structs

from crewgate.analysis.secrets import redact
from crewgate.base.text import digest, printable
from crewgate.contracts.policy import Module, Policy
from crewgate.pmo.case import Case
from crewgate.records.decision import Choice, Covered, RequiredApprovers, Ruling
from crewgate.records.plan import PLANNED
from crewgate.records.verdict import Finding

_Scope = tuple[str | None, str | None]
Rulings = Mapping[str, Sequence[Ruling]]  # by the binding that they cover, oldest first


def is_bound_by_name(finding: Finding | Covered) -> bool:
    """A package is one question, however many files use it. So is a break that a plan declares."""
    is_planned = finding.rule == "INTERFACE" and (finding.about or "").startswith(PLANNED)
    return is_planned or finding.rule == "DEPENDENCY"


class Bindings:
    """A binding reads `RULE.CONTENT`, so that a lapse can say which of the two changed."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._modules = {module.name: module for module in case.policy.modules}
        self._rules = {(m.name, rule.id): rule for m in case.policy.modules for rule in m.rules}
        self._scopes: dict[_Scope, tuple[dict[str, str], str]] = {}

    def bind(self, findings: Iterable[Finding]) -> list[Finding]:
        seen: Counter[object] = Counter()
        bound = []
        for finding in findings:
            wording = digest(finding.rule_text, self._check(finding))[:16]
            content = self._content(finding)
            seen[wording, content] += 1
            count = 1 if is_bound_by_name(finding) else seen[wording, content]
            binding = f"{wording}.{digest(content, count)[:32]}"
            bound.append(structs.replace(finding, binding=binding))
        return bound

    def files(self, finding: Finding) -> dict[str, str]:
        """The changed files that `finding` binds, each with a digest of its two sides."""
        return self._scope(finding)[0]

    def changed_since(self, finding: Finding, then: Mapping[str, str]) -> list[str]:
        now = self.files(finding)
        earlier = {path for path in then if self._binds(finding, path)}
        return sorted(path for path in earlier | set(now) if then.get(path) != now.get(path))

    def _binds(self, finding: Finding, path: str) -> bool:
        if is_bound_by_name(finding):
            return False
        if finding.path:
            return path == finding.path
        module = self._modules.get(finding.module or "")
        return module is None or path in module.paths

    def _scope(self, finding: Finding) -> tuple[dict[str, str], str]:
        if is_bound_by_name(finding):
            return {}, ""
        key = (finding.module, finding.path)
        if key not in self._scopes:
            candidates = [finding.path] if finding.path else self._paths_of(finding.module)
            paths = (p for p in candidates if p in self._sides and self._binds(finding, p))
            files = {path: digest(self._sides[path])[:32] for path in paths}
            self._scopes[key] = files, digest(files)
        return self._scopes[key]

    def _paths_of(self, module: str | None) -> Iterable[str]:
        return self._paths_by_module.get(module, ()) if module in self._modules else self._sides

    @cached_property
    def _paths_by_module(self) -> dict[str | None, list[str]]:
        paths: dict[str | None, list[str]] = {}
        for path in self._sides:
            for module in self._case.policy.modules_at(path):
                paths.setdefault(module.name, []).append(path)
        return paths

    def _content(self, finding: Finding) -> tuple[str | None, ...]:
        if is_bound_by_name(finding) and finding.about:
            return (finding.about,)
        place = (finding.module, finding.path, finding.about)
        return *place, self._beyond_the_files(finding), self._scope(finding)[1]

    def _beyond_the_files(self, finding: Finding) -> str | None:
        """Tells apart the findings that can differ while the net change stays the same."""
        if finding.rule == "SECRET" and finding.path:
            commits = self._case.change.commits
            files = (f for c in commits for f in c.files if printable(f.path) == finding.path)
            return digest(sorted({file.new.oid for file in files if file.new}))
        rule = self._rules.get((finding.module or "", finding.rule))
        is_a_concern = rule and rule.check and rule.check.review
        return finding.message if is_a_concern or finding.rule == "SECRET" else None

    def _check(self, finding: Finding) -> str | None:
        if finding.rule == "CHECK":
            return redact(finding.required_action)  # which quotes the command
        rule = self._rules.get((finding.module or "", finding.rule))
        return rule.check.describe() if rule and rule.check else None

    @cached_property
    def _sides(self) -> dict[str, list[object]]:
        # By the path as findings spell it. Two odd paths may be spelled alike.
        sides: dict[str, list[object]] = {}
        for file in self._case.files:
            sides.setdefault(printable(file.path), []).append(file)
        return sides


def with_approvers(case: Case, findings: Sequence[Finding], rulings: Rulings) -> Sequence[Finding]:
    policy = case.policy
    rules = [rule for module in policy.modules for rule in module.rules]
    named = [module.approvers or module.approvals for module in policy.modules]
    if not any([*named, *(rule.approvers or rule.approvals for rule in rules)]):
        return findings
    return [_with_its_own(policy, finding, rulings) for finding in findings]


def _with_its_own(policy: Policy, finding: Finding, rulings: Rulings) -> Finding:
    module = _module_of(policy, finding)
    if module is None:
        return finding
    rule = next((each for each in module.rules if each.id == finding.rule), module)
    names, needed = rule.approvers or module.approvers, rule.approvals or module.approvals or 1
    if not names and needed == 1:
        return finding
    # Part of the rule, so that an approval given under a base with other approvers never counts.
    wording, _, content = finding.binding.partition(".")
    binding = f"{digest(wording, sorted(names))[:16]}.{content}" if names else finding.binding
    given = {each.by for each in rulings.get(binding, ()) if each.choice is Choice.APPROVE}
    approvers = RequiredApprovers(names=list(names), needed=needed, given=sorted(given))
    return structs.replace(finding, approvers=approvers, binding=binding)


def _module_of(policy: Policy, finding: Finding) -> Module | None:
    """A contract's approvers also decide on built-in findings in its paths, and on its file."""
    if finding.module:
        return next((each for each in policy.modules if each.name == finding.module), None)
    path = finding.path
    guarded = [each for each in policy.modules if each.approvers or each.approvals]
    own_file = (each for each in guarded if path == each.file)
    holders = (each for each in guarded if path and path in each.paths)
    return next(own_file, None) or next(holders, None)
