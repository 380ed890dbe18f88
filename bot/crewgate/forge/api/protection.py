"""Reads and adds a branch's protection. Nothing that is already there is loosened."""

from abc import ABC, abstractmethod
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from crewgate.forge.api.client import ForgeError, RequestRefused
from crewgate.forge.api.forge import Forge, ignoring, part
from crewgate.forge.api.gitea import Gitea

_HISTORY_RULES = ("deletion", "non_fast_forward")


class NotInPlan(ForgeError):
    """GitHub Free protects no branch of a private repository."""


class BranchRules(NamedTuple):
    statuses: list[str]  # the required ones; on Gitea, patterns
    keeps_history: bool  # neither deletion nor a forced push
    wants_signatures: bool

    def requires(self, context: str) -> bool:
        return any(context == status or fnmatchcase(context, status) for status in self.statuses)


class Protection(ABC):
    def __init__(self, forge: Forge) -> None:
        self._api, self._root = forge._api, forge._root

    @abstractmethod
    def read(self, branch: str) -> BranchRules:
        """The branch need not exist yet."""

    @abstractmethod
    def require_status(self, branch: str, context: str) -> None: ...

    @abstractmethod
    def keep_history(self, branch: str) -> None: ...

    def _branch(self, branch: str) -> dict[str, Any]:
        with ignoring(404):
            return dict(self._api.get(f"{self._root}/branches/{part(branch)}"))
        return {}


def protection_of(forge: Forge) -> Protection:
    return _GiteaRules(forge) if isinstance(forge, Gitea) else _GitHubRulesets(forge)


class _GitHubRulesets(Protection):
    """Rulesets add up, so a new one leaves the others, and classic protection, as they are."""

    def read(self, branch: str) -> BranchRules:
        rules, classic = self._rules(branch), self._branch(branch).get("protection", {})
        statuses = list(classic.get("required_status_checks", {}).get("contexts", ()))
        for rule in rules:
            checks = rule.get("parameters", {}).get("required_status_checks", ())
            statuses += [check["context"] for check in checks]
        kinds = {rule["type"] for rule in rules}
        keeps_history = bool(classic.get("enabled")) or kinds.issuperset(_HISTORY_RULES)
        return BranchRules(statuses, keeps_history, "required_signatures" in kinds)

    def require_status(self, branch: str, context: str) -> None:
        parameters = {
            "required_status_checks": [{"context": context}],
            "strict_required_status_checks_policy": False,
        }
        rule = {"type": "required_status_checks", "parameters": parameters}
        self._add(f"crewgate: verdict on {branch}", branch, [rule])

    def keep_history(self, branch: str) -> None:
        rules = [{"type": kind} for kind in _HISTORY_RULES]
        self._add(f"crewgate: history of {branch}", branch, rules)

    def _rules(self, branch: str) -> list[Any]:
        try:
            return list(self._api.pages(f"{self._root}/rules/branches/{part(branch)}"))
        except RequestRefused as refusal:
            if refusal.status == 403 and "upgrade to github" in str(refusal).lower():
                raise NotInPlan(str(refusal)) from None
            if refusal.status != 404:  # an Enterprise Server from before rulesets
                raise
        return []

    def _add(self, name: str, branch: str, rules: list[Any]) -> None:
        path = f"{self._root}/rulesets"

        def find() -> Any:
            return next((row for row in self._api.pages(path) if row["name"] == name), None)

        if find():
            raise ForgeError(f"the ruleset '{name}' is off or was edited: mend it in the settings")
        conditions = {"ref_name": {"include": [f"refs/heads/{branch}"], "exclude": []}}
        fields = {"name": name, "target": "branch", "enforcement": "active"}
        self._api.create(path, fields | {"conditions": conditions, "rules": rules}, find)


class _GiteaRules(Protection):
    """One rule applies to a branch, and only an administrator may read it whole."""

    def read(self, branch: str) -> BranchRules:
        found, rule = self._branch(branch), {}
        with ignoring(403):
            rule = self._rule(branch)
        facts = rule or found
        statuses = facts["status_check_contexts"] if facts.get("enable_status_check") else None
        is_protected = bool(rule or found.get("protected"))
        keeps_history = is_protected and not rule.get("enable_force_push")
        return BranchRules(statuses or [], keeps_history, bool(rule.get("require_signed_commits")))

    def require_status(self, branch: str, context: str) -> None:
        statuses = [*self.read(branch).statuses, context]
        self._set(branch, {"enable_status_check": True, "status_check_contexts": statuses}, {})

    def keep_history(self, branch: str) -> None:
        self._set(branch, {"enable_force_push": False}, {"enable_push": True})

    def _rule(self, branch: str) -> dict[str, Any]:
        name = self._branch(branch).get("effective_branch_protection_name")
        rules = self._api.get(f"{self._root}/branch_protections")  # in order of priority
        named = (rule for rule in rules if rule["rule_name"] == (name or branch))
        return next(named, {})

    def _set(self, branch: str, fields: dict[str, Any], if_new: dict[str, Any]) -> None:
        path, rule = f"{self._root}/branch_protections", self._rule(branch)
        if not rule:
            body = {"rule_name": branch, **fields, **if_new}
            self._api.create(path, body, lambda: self._rule(branch))
        elif rule["rule_name"] == branch:
            self._api.send("PATCH", f"{path}/{part(branch)}", fields)
        else:
            raise ForgeError(
                f"the rule '{rule['rule_name']}' covers other branches too: give {branch} a rule "
                "of its own in the settings, above that one"
            )
