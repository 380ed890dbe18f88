"""The files in `contracts/`, key for key."""

import re
from typing import Annotated, Any, Literal, Self

from crewgate import analysis
from crewgate.contracts.checks import CheckLine
from crewgate.contracts.globs import checked_glob
from crewgate.contracts.hosts import checked_host
from crewgate.contracts.signers import checked_commit, checked_signer
from crewgate.contracts.spelling import meant_regex, names_in, unquoted
from crewgate.documents import OneOrMore, Section, Text, key_error
from crewgate.fields import AfterValidator, BeforeValidator, Field
from crewgate.light_models import field_validator, model_validator
from crewgate.records.names import checked_name
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.text import counted, suggestion

_KINDS = ("capability", "imports", "pattern", "regex", "command", "review", "human")
_UNPINNED = "pin it as ADDRESS@COMMIT, with the commit's full id: a branch or a tag can move"


def _status_word(value: object) -> object:
    return re.sub(r"[ -]", "_", value.strip().upper()) if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _each_name(values: list[str]) -> list[str]:
    return [name for value in values for name in names_in(value)]


def _each_author(values: list[str]) -> list[str]:
    # A person's own name may hold a comma.
    return list(dict.fromkeys([*values, *_each_name(values)]))


def _each_module(values: list[str]) -> list[str]:
    return [word for name in _each_name(values) for word in name.split()]


Names = Annotated[OneOrMore[Text], AfterValidator(_each_name)]
Glob = Annotated[Text, AfterValidator(checked_glob)]
Host = Annotated[Text, AfterValidator(checked_host)]
AgentId = Annotated[Text, AfterValidator(lambda name: checked_name(name, "agent id"))]
RuleStatus = Annotated[
    Literal["NON_CONFORME", "ESCALADE", "RESERVE"], BeforeValidator(_status_word)
]
StatusOrOff = Annotated[
    Literal["NON_CONFORME", "ESCALADE", "RESERVE", "OFF"], BeforeValidator(_status_word)
]


class Check(Section):
    """How a rule is checked: exactly one kind."""

    capability: Annotated[Text, BeforeValidator(_lower)] | None = None
    imports: Annotated[OneOrMore[Text], AfterValidator(_each_module)] = []
    indirect: bool = False  # with `imports`: also by way of other files
    pattern: Annotated[Text, AfterValidator(unquoted)] | None = None
    language: Annotated[Text, BeforeValidator(_lower)] | None = None
    regex: Annotated[str, AfterValidator(meant_regex)] | None = None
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

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"a check takes exactly one of: {', '.join(_KINDS)}")
        if bool(self.pattern) != bool(self.language):
            raise ValueError("'pattern' and 'language' go together")
        if self.indirect and not self.imports:
            raise key_error("indirect", "'indirect' goes with 'imports'")
        for key, known in (("capability", analysis.CAPABILITIES), ("language", analysis.LANGUAGES)):
            if (word := getattr(self, key)) and word not in known:
                raise key_error(key, f"unknown {key} '{word}'; {suggestion(word, known)}")
        if self.pattern and (fault := analysis.pattern_problem(self.pattern, self.language or "")):
            raise key_error("pattern", f"unusable pattern: {fault}")
        if self.regex:
            try:
                re.compile(self.regex)
            except (re.error, OverflowError, RecursionError) as error:
                raise key_error("regex", f"unusable regex: {error}") from None
        return self


class RuleEntry(Section):
    id: Text | None = None
    text: Text
    check: Check | None = None
    except_: OneOrMore[Glob] = Field([], alias="except")
    status: RuleStatus = "NON_CONFORME"
    approvers: Names = []
    approvals: int | None = Field(None, gt=0)


def _prose_as_entry(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


RuleLine = Annotated[RuleEntry, BeforeValidator(_prose_as_entry)]


class CodeContract(Section):
    module: Text
    owner: AgentId | None = None
    paths: OneOrMore[Glob] = []
    interfaces: Names = []  # `public` stands for every export
    invariants: OneOrMore[RuleLine] = []
    forbidden: OneOrMore[RuleLine] = []
    approvers: Names = []
    approvals: int | None = Field(None, gt=0)


class ContractFile(Section):
    code_contract: CodeContract


class OutsideAgent(Section):
    authors: Annotated[OneOrMore[Text], AfterValidator(_each_author)] = []
    branches: OneOrMore[Glob] = []
    paths: OneOrMore[Glob] = ["**"]


class ChangeRule(Section):
    """On all the changed files in `paths` together."""

    text: Text | None = None
    paths: OneOrMore[Glob] = ["**"]
    except_: OneOrMore[Glob] = Field([], alias="except")
    max_lines: int | None = Field(None, ge=0)
    max_files: int | None = Field(None, ge=0)
    needs: OneOrMore[Glob] = []
    applies_to: Annotated[Literal["everyone", "agents"], BeforeValidator(_lower)] = "everyone"
    status: RuleStatus = "NON_CONFORME"

    def describe(self) -> str:
        limits = ((self.max_files, "file"), (self.max_lines, "line"))
        parts = [f"has at most {counted(most, noun)}" for most, noun in limits if most is not None]
        parts += [f"adds to {' or '.join(self.needs)}"] if self.needs else []
        whose = "An agent's" if self.applies_to == "agents" else "A"
        where = "" if self.paths == ["**"] else f" to {', '.join(self.paths)}"
        return f"{whose} change{where} {' and '.join(parts)}"

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.max_lines is None and self.max_files is None and not self.needs:
            raise ValueError("a rule on the change takes 'max_lines', 'max_files' or 'needs'")
        if all(pattern.startswith("!") for pattern in self.paths):
            raise key_error("paths", "these paths match nothing; to leave some out, use 'except'")
        return self


def _as_levels(value: Any) -> Any:
    """From `a > b | c`, `a, b | c`, `[a, b | c]` or `[a, [b, c]]`."""
    if isinstance(value, str):
        value = names_in(re.sub(r"-?>", ",", value))
    return value


def _each_layer(values: list[str]) -> list[str]:
    return _each_name([part for value in values for part in value.split("|")])


_Level = Annotated[OneOrMore[Text], AfterValidator(_each_layer)]


class LayerOrder(Section):
    order: Annotated[list[_Level], BeforeValidator(_as_levels)]  # the highest first
    indirect: bool = False
    except_: OneOrMore[Glob] = Field([], alias="except")
    status: RuleStatus = "NON_CONFORME"

    @model_validator(mode="after")
    def _orders_something(self) -> Self:
        names = [name for level in self.order for name in level]
        if len(names) < 2:
            raise ValueError("list at least two layers, the highest first")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the layer {twice} is listed twice; keep one")
        return self


def _as_orders(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    return [value if isinstance(value, dict) else {"order": value}]


class Extends(Section):
    url: Text
    commit: Annotated[Text, BeforeValidator(_lower)]

    def __str__(self) -> str:
        return f"{self.url} at {self.commit[:10]}"

    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", self.commit):
            raise ValueError(_UNPINNED)
        if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", self.url, re.IGNORECASE):
            raise ValueError("leave the login out of the address: Git's own credentials are used")
        if not re.match(r"(?:https?|ssh|git|file)://|[./]|\w[\w.@-]*:(?!:|//)", self.url):
            raise ValueError("give an address that starts with https://, ssh://, git@HOST: or ./")
        return self


def _as_extends(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (parts := re.fullmatch(r"(.+)[@#]([^@#:]+)", unquoted(value.strip()))):
        raise ValueError(_UNPINNED)
    return {"url": parts[1], "commit": parts[2]}


class ProofSettings(Section):
    check: Text  # the one that runs the test suite
    people: StatusOrOff = "OFF"  # the status of UNPROVEN on a person's change
    seconds: int | None = Field(None, gt=0)  # none: three times the suite's, and at least 60


def _name_as_proof(value: Any) -> Any:
    return {"check": value} if isinstance(value, str) else value


class Settings(Section):
    extends: Annotated[Extends, BeforeValidator(_as_extends)] | None = None
    mode: Annotated[Literal["enforce", "observe"], BeforeValidator(_lower)] = "enforce"
    setup: Text | None = None
    checks_: dict[Text, CheckLine] = Field({}, alias="checks")
    proof: Annotated[ProofSettings, BeforeValidator(_name_as_proof)] | None = None
    timeout: int = Field(900, gt=0)  # seconds, for each command
    memory: int | None = Field(None, gt=0)  # megabytes, for each command
    protected: OneOrMore[Glob] = []
    sealed: OneOrMore[Glob] = []  # tests that a crew's agents cannot read
    layers: Annotated[list[LayerOrder], BeforeValidator(_as_orders)] = []
    changes: OneOrMore[ChangeRule] = []
    hosts: OneOrMore[Host] = []  # that agents' network tools may reach
    unchecked: Annotated[Literal["RESERVE", "ESCALADE"], BeforeValidator(_status_word)] = "RESERVE"
    statuses: dict[str, StatusOrOff] = {}
    agents: dict[AgentId, Annotated[OutsideAgent, BeforeValidator(lambda v: v or {})]] = {}
    detect_agents: bool = True  # know Claude Code, Copilot and the like by their marks
    approvers: Names = []
    self_approval: bool = False
    reviews: bool = False  # an approver's approving review decides
    run_examples: bool = False  # in a story that reports a bug
    max_rework: int = Field(2, ge=0)
    verdicts_branch: Text = "pmo/verdicts"
    signers: OneOrMore[Annotated[Text, AfterValidator(checked_signer)]] = []  # of the ledger
    signed_after: Annotated[Text, AfterValidator(checked_commit)] | None = None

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

    @model_validator(mode="after")
    def _proves_with_a_check(self) -> Self:
        if self.proof and (name := self.proof.check) not in self.checks:
            hint = suggestion(name, self.checks) if self.checks else "add it under `checks`"
            raise key_error("proof", f"no check named '{name}' runs a command; {hint}")
        return self

    @field_validator("statuses")
    @classmethod
    def _names_built_in_rules(cls, statuses: dict[str, str]) -> dict[str, str]:
        by_rule = {}
        for name, status in statuses.items():
            rule = name.upper().replace("_", "-")
            if rule not in BUILT_IN_RULES:
                hint = suggestion(name, map(str.lower, BUILT_IN_RULES))
                raise key_error(name, f"unknown built-in rule '{name}'; {hint}")
            by_rule[rule] = status
        return by_rule

    @field_validator("verdicts_branch")
    @classmethod
    def _is_a_branch_name(cls, branch: str) -> str:
        return "/".join(checked_name(part, "part of a branch name") for part in branch.split("/"))


class PolicyFile(Section):
    pmo: Settings = Field(default_factory=Settings)
