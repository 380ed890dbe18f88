"""The files in `contracts/`, key for key."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from crewgate import analysis
from crewgate.analysis.code.matching import pattern_problem
from crewgate.analysis.files.model import PartRule
from crewgate.base.documents import MAX_BYTES
from crewgate.base.structs import Mistake, Section, Text, read_with
from crewgate.base.text import counted, one_line, suggestion
from crewgate.contracts.checks import PolicyCheck
from crewgate.contracts.globs import Glob, checked_glob
from crewgate.contracts.hosts import checked_host
from crewgate.contracts.signers import checked_commit, checked_signer
from crewgate.contracts.spelling import meant_regex, names_in, unquoted
from crewgate.records.names import checked_name
from crewgate.records.rules import BUILT_IN_RULES

_ON_A_PART = ("regex", "require", "max_lines")
_ON_CONTENT = ("capability", "imports", "pattern", *_ON_A_PART)
_ON_FILES = ("files", "companion", "needs")
_KINDS = (*_ON_CONTENT, *_ON_FILES, "command", "review", "human")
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


FilePart = Literal[
    "file", "code", "comments", "strings", "code_and_strings", "function", "function_name", "path",
    "file_name",
]  # fmt: skip
_OF_THE_CHANGE = ("commit", "subject", "branch", "change")


def _usable_regex(written: str) -> str:
    expression = meant_regex(written)
    try:
        re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"unusable regex: {error}") from None
    return expression


def _companion(pattern: str) -> str:
    filled = pattern.replace("{name}", "_").replace("{folder}", "_")
    if "{" in filled:
        raise ValueError(f"only {{name}} and {{folder}} are filled in, in '{pattern}'")
    checked_glob(filled)
    return pattern


Regex = Annotated[str, read_with(_usable_regex)]


class Check(Section, omit_defaults=True):
    """How a rule is checked: exactly one kind."""

    capability: Word | None = None
    imports: Annotated[list[Text], read_with(each_module)] = []
    indirect: bool = False  # with `imports`: also by way of other files
    pattern: Annotated[Text, read_with(unquoted)] | None = None
    language: Word | None = None
    in_: Literal[FilePart, "commit", "subject", "branch", "change"] = field(
        default="file", name="in"
    )
    when: Regex | None = None
    regex: Regex | None = None
    at_most: Count = 0
    require: Regex | None = None
    max_lines: Positive | None = None
    files: list[Literal["added", "modified", "deleted"]] = []
    companion: list[Annotated[Text, read_with(_companion)]] = []
    needs: list[Glob] = []
    command: Text | None = None
    review: AgentId | None = None
    human: bool = False

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind))

    @property
    def is_on_content(self) -> bool:
        return self.kind in _ON_CONTENT and not self.is_on_form

    @property
    def is_on_form(self) -> bool:
        return self.kind in _ON_FILES or self.in_ in _OF_THE_CHANGE

    @property
    def is_on_paths(self) -> bool:
        return self.kind in _ON_FILES or self.in_ in ("path", "file_name")

    @property
    def is_on_a_part(self) -> bool:
        return self.kind in _ON_A_PART

    @property
    def is_plain_regex(self) -> bool:
        return bool(self.regex) and self.in_ == "file" and not (self.when or self.at_most)

    def part_rule(self, part: str = "", spares_tests: bool = False) -> PartRule:
        searches = (self.when or "", self.regex or "", self.at_most, self.require or "")
        return PartRule(part or self.in_, *searches, self.max_lines or 0, spares_tests)

    def fault(self) -> str:
        """What is wrong with a part that breaks it."""
        if self.max_lines:
            return f"has over {counted(self.max_lines, 'line')}"
        expression = one_line(self.regex or self.require or "", 120)
        if self.at_most:
            return f"has over {counted(self.at_most, 'line')} like `{expression}`"
        return f"{'matches' if self.regex else 'does not match'} `{expression}`"

    def describe(self) -> str:
        value = getattr(self, self.kind)
        words = [", ".join(value) if isinstance(value, list) else str(value)]
        words += ["directly or not"] if self.indirect else []
        words += [f"on more than {counted(self.at_most, 'line')}"] if self.at_most else []
        words += [f"in: {self.in_}"] if self.in_ != "file" else []
        words += [f"when: {self.when}"] if self.when else []
        return "a human's review" if self.human else f"{self.kind}: {', '.join(words)}"

    def __post_init__(self) -> None:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"a check takes exactly one of: {', '.join(_KINDS)}")
        if bool(self.pattern) != bool(self.language):
            raise ValueError("'pattern' and 'language' go together")
        for key, is_given, kinds in (
            ("indirect", self.indirect, ("imports",)),
            ("at_most", self.at_most, ("regex",)),
            ("when", self.when, _ON_A_PART),
            ("in", self.in_ != "file", _ON_A_PART),
        ):
            if is_given and self.kind not in kinds:
                raise Mistake(f"'{key}' goes with {' or '.join(map(repr, kinds))}", key)
        if self.in_ == "change" and (self.when or not self.max_lines):
            raise Mistake("'in: change' goes with 'max_lines' alone", "in")
        languages = analysis.languages() if self.language else ()
        for key, known in (("capability", analysis.CAPABILITIES), ("language", languages)):
            if (word := getattr(self, key)) and word not in known:
                raise Mistake(f"unknown {key} '{word}'; {suggestion(word, known)}", key)
        if self.pattern and (fault := pattern_problem(self.pattern, self.language or "")):
            raise Mistake(f"unusable pattern: {fault}", "pattern")


class Example(Section, omit_defaults=True):
    """A change that a rule refuses or allows."""

    text: str | None = None  # of the file, the commit's message or the branch's name
    path: Text | None = None
    lines: Positive | None = None  # that the text is padded to
    was: str | None = None  # none: the file is new
    deleted: bool = False
    with_: list[Text] = field(default_factory=list, name="with")  # other files that it adds

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given

    @property
    def whole_text(self) -> str | None:
        if not (self.lines and self.text):
            return self.text
        lines = self.text.splitlines()
        head, missing = lines[:2], self.lines - len(lines)
        return "\n".join([*head, *head[-1:] * missing, *lines[2:], ""])

    def __post_init__(self) -> None:
        if (self.lines or 0) * len(self.text or "") > MAX_BYTES:
            raise Mistake("this example would be too long", "lines")
        if self.text is None and not self.path:
            raise ValueError("an example takes 'text', 'path' or both")
        for path in filter(None, (self.path, *self.with_)):
            if ".." in path.split("/") or "\0" in path:
                raise ValueError(f"the path '{path}' must start at the repository's root")


class RuleEntry(Section):
    id: Text | None = None
    text: Text
    source: Text | None = None  # as AGENTS.md:12
    check: Check | None = None
    paths: list[Glob] = []
    except_: list[Glob] = field(default_factory=list, name="except")
    tests: Literal["include", "exclude", "only"] = "include"
    applies_to: Literal["everyone", "agents"] = "everyone"
    status: StatusOrOff = "NON_CONFORME"
    approvers: Names = []
    approvals: Positive | None = None
    refuses: list[Example] = []
    allows: list[Example] = []

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given

    def __post_init__(self) -> None:
        if self.paths and all(pattern.startswith("!") for pattern in self.paths):
            raise Mistake("these paths match nothing; to leave some out, use 'except'", "paths")
        kind = self.check and self.check.kind
        if (self.refuses or self.allows) and kind in ("command", "review"):
            problem = f"no example can be tried on a '{kind}' check; remove them"
            raise Mistake(problem, "refuses" if self.refuses else "allows")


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
    sign_local: bool = True  # whether a clone's own ledger needs signatures too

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
