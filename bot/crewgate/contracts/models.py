"""The files in `contracts/`, key for key."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from crewgate import analysis
from crewgate.analysis.code.matching import pattern_problem
from crewgate.base.structs import Mistake, Section, Text, read_with
from crewgate.base.text import counted, suggestion
from crewgate.contracts.checks import PolicyCheck
from crewgate.contracts.globs import Glob
from crewgate.contracts.hosts import checked_host
from crewgate.contracts.signers import checked_commit, checked_signer
from crewgate.contracts.spelling import meant_regex, names_in, unquoted
from crewgate.records.names import checked_name
from crewgate.records.rules import BUILT_IN_RULES

_KINDS = ("capability", "imports", "pattern", "regex", "command", "review", "human")
_UNPINNED = "pin it as ADDRESS@COMMIT, with the commit's full id: a branch or a tag can move"


def _each_name(values: list[str]) -> list[str]:
    return [name for value in values for name in names_in(value)]


def _each_author(values: list[str]) -> list[str]:
    # A person's own name may hold a comma.
    return list(dict.fromkeys([*values, *_each_name(values)]))


def each_module(values: list[str]) -> list[str]:
    return [word for name in _each_name(values) for word in name.split()]


def _built_in_rule(name: str) -> str:
    rule = name.upper().replace("_", "-")
    if rule not in BUILT_IN_RULES:
        hint = suggestion(name, map(str.lower, BUILT_IN_RULES))
        raise ValueError(f"unknown built-in rule '{name}'; {hint}")
    return rule


def _branch_name(branch: str) -> str:
    return "/".join(checked_name(part, "part of a branch name") for part in branch.split("/"))


Names = Annotated[list[Text], read_with(_each_name)]
Host = Annotated[Text, read_with(checked_host)]
AgentId = Annotated[Text, read_with(lambda name: checked_name(name, "agent id"))]
Word = Annotated[Text, read_with(str.lower)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
RuleStatus = Literal["NON_CONFORME", "ESCALADE", "RESERVE"]
StatusOrOff = Literal[RuleStatus, "OFF"]


class Check(Section, omit_defaults=True):
    """How a rule is checked: exactly one kind."""

    capability: Word | None = None
    imports: Annotated[list[Text], read_with(each_module)] = []
    indirect: bool = False  # with `imports`: also by way of other files
    pattern: Annotated[Text, read_with(unquoted)] | None = None
    language: Word | None = None
    regex: Annotated[str, read_with(meant_regex)] | None = None
    command: Text | None = None
    review: AgentId | None = None
    human: bool = False

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind))

    def describe(self) -> str:
        value = ", ".join(self.imports) or getattr(self, self.kind)
        if self.indirect:
            value += ", directly or not"
        return "a human's review" if self.human else f"{self.kind}: {value}"

    def __post_init__(self) -> None:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"a check takes exactly one of: {', '.join(_KINDS)}")
        if bool(self.pattern) != bool(self.language):
            raise ValueError("'pattern' and 'language' go together")
        if self.indirect and not self.imports:
            raise Mistake("'indirect' goes with 'imports'", "indirect")
        languages = analysis.languages() if self.language else ()
        for key, known in (("capability", analysis.CAPABILITIES), ("language", languages)):
            if (word := getattr(self, key)) and word not in known:
                raise Mistake(f"unknown {key} '{word}'; {suggestion(word, known)}", key)
        if self.pattern and (fault := pattern_problem(self.pattern, self.language or "")):
            raise Mistake(f"unusable pattern: {fault}", "pattern")
        if self.regex:
            try:
                re.compile(self.regex)
            except (re.error, OverflowError, RecursionError) as error:
                raise Mistake(f"unusable regex: {error}", "regex") from None


class RuleEntry(Section):
    id: Text | None = None
    text: Text
    check: Check | None = None
    except_: list[Glob] = field(default_factory=list, name="except")
    status: RuleStatus = "NON_CONFORME"
    approvers: Names = []
    approvals: Positive | None = None

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given


class CodeContract(Section):
    module: Text
    owner: AgentId | None = None
    paths: list[Glob] = []
    interfaces: Names = []  # `public` stands for every export
    invariants: list[RuleEntry] = []
    forbidden: list[RuleEntry] = []
    approvers: Names = []
    approvals: Positive | None = None


class ContractFile(Section):
    code_contract: CodeContract


class OutsideAgent(Section):
    authors: Annotated[list[Text], read_with(_each_author)] = []
    branches: list[Glob] = []
    paths: list[Glob] = field(default_factory=lambda: ["**"])

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        return given or {}


class ChangeRule(Section):
    """On all the changed files in `paths` together."""

    text: Text | None = None
    paths: list[Glob] = field(default_factory=lambda: ["**"])
    except_: list[Glob] = field(default_factory=list, name="except")
    max_lines: Count | None = None
    max_files: Count | None = None
    needs: list[Glob] = []
    applies_to: Literal["everyone", "agents"] = "everyone"
    status: RuleStatus = "NON_CONFORME"

    def describe(self) -> str:
        limits = ((self.max_files, "file"), (self.max_lines, "line"))
        parts = [f"has at most {counted(most, noun)}" for most, noun in limits if most is not None]
        parts += [f"adds to {' or '.join(self.needs)}"] if self.needs else []
        whose = "An agent's" if self.applies_to == "agents" else "A"
        where = "" if self.paths == ["**"] else f" to {', '.join(self.paths)}"
        return f"{whose} change{where} {' and '.join(parts)}"

    def __post_init__(self) -> None:
        if self.max_lines is None and self.max_files is None and not self.needs:
            raise ValueError("a rule on the change takes 'max_lines', 'max_files' or 'needs'")
        if all(pattern.startswith("!") for pattern in self.paths):
            raise Mistake("these paths match nothing; to leave some out, use 'except'", "paths")


def _each_layer(values: list[str]) -> list[str]:
    return _each_name([part for value in values for part in value.split("|")])


_Level = Annotated[list[Text], read_with(_each_layer)]


class LayerOrder(Section):
    order: list[_Level]  # the highest first
    indirect: bool = False
    except_: list[Glob] = field(default_factory=list, name="except")
    status: RuleStatus = "NON_CONFORME"

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        """From `a > b | c`, `a, b | c`, `[a, b | c]` or `[a, [b, c]]`."""
        if isinstance(given, dict) and isinstance(given.get("order"), str):
            return given | {"order": names_in(re.sub(r"-?>", ",", given["order"]))}
        return given

    def __post_init__(self) -> None:
        names = [name for level in self.order for name in level]
        if len(names) < 2:
            raise ValueError("list at least two layers, the highest first")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the layer {twice} is listed twice; keep one")


class Extends(Section):
    url: Text
    commit: Word

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        parts = re.fullmatch(r"(.+)[@#]([^@#:]+)", unquoted(given.strip()))
        if not parts:
            raise ValueError(_UNPINNED)
        return {"url": parts[1], "commit": parts[2]}

    def __str__(self) -> str:
        return f"{self.url} at {self.commit[:10]}"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", self.commit):
            raise ValueError(_UNPINNED)
        if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", self.url, re.IGNORECASE):
            raise ValueError("leave the login out of the address: Git's own credentials are used")
        if not re.match(r"(?:https?|ssh|git|file)://|[./]|\w[\w.@-]*:(?!:|//)", self.url):
            raise ValueError("give an address that starts with https://, ssh://, git@HOST: or ./")


class ProofSettings(Section):
    check: Text  # the one that runs the test suite
    people: StatusOrOff = "OFF"  # the status of UNPROVEN on a person's change
    seconds: Positive | None = None  # none: by the suite's time and the change's size

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        return {"check": given} if isinstance(given, str) else given


class Settings(Section):
    extends: Extends | None = None
    mode: Literal["enforce", "observe"] = "enforce"
    setup: Text | None = None
    checks_: dict[Text, PolicyCheck] = field(default_factory=dict, name="checks")
    proof: ProofSettings | None = None
    timeout: Positive = 900  # seconds, for each command
    memory: Positive | None = None  # megabytes, for each command
    protected: list[Glob] = []
    sealed: list[Glob] = []  # tests that a crew's agents cannot read
    layers: list[LayerOrder] = []
    changes: list[ChangeRule] = []
    hosts: list[Host] = []  # that agents' network tools may reach
    unchecked: Literal["RESERVE", "ESCALADE"] = "RESERVE"
    statuses: dict[Annotated[str, read_with(_built_in_rule)], StatusOrOff] = {}
    agents: dict[AgentId, OutsideAgent] = {}
    detect_agents: bool = True  # know Claude Code, Copilot and the like by their marks
    approvers: Names = []
    self_approval: bool = False
    reviews: bool = False  # an approver's approving review decides
    run_examples: bool = False  # in a story that reports a bug
    max_rework: Count = 2
    verdicts_branch: Annotated[Text, read_with(_branch_name)] = "pmo/verdicts"
    signers: list[Annotated[Text, read_with(checked_signer)]] = []  # of the ledger
    signed_after: Annotated[Text, read_with(checked_commit)] | None = None

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        """`layers` may be one order by itself."""
        layers = given.get("layers") if isinstance(given, dict) else None
        items = layers if isinstance(layers, list) else [layers]
        if layers is None or all(isinstance(item, dict) for item in items):
            return given
        return given | {"layers": {"order": layers}}

    @property
    def checks(self) -> dict[str, str]:
        """By name, the command of each check that crewgate runs."""
        return {name: check.command for name, check in self.checks_.items() if check.run}

    @property
    def guarded_paths(self) -> dict[str, list[str]]:
        """By their place in the policy, the paths that a rule applies to."""
        return {
            **{f"the check {name}": check.paths for name, check in self.checks_.items()},
            "protected": self.protected,
            "sealed": self.sealed,
            **{f"rule {at} of changes": rule.paths for at, rule in enumerate(self.changes, 1)},
        }


class PolicyFile(Section):
    pmo: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        proof, checks = self.pmo.proof, self.pmo.checks
        if proof and proof.check not in checks:
            hint = suggestion(proof.check, checks) if checks else "add it under `checks`"
            raise Mistake(f"no check named '{proof.check}' runs a command; {hint}", "pmo", "proof")
