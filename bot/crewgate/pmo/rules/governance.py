"""The gate's own files, and those that steer agents and checks: POLICY and LEDGER."""

import posixpath
from collections.abc import Iterator

from crewgate.analysis.files.steering import ACTION, INSTRUCTIONS, WORKFLOW, Steering, steering_of
from crewgate.analysis.tools.workflows import describe_change
from crewgate.base.errors import ConfigError
from crewgate.contracts.globs import Globs
from crewgate.contracts.inheritance import NotFetched
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path, is_workflow_path
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.boundaries import perimeters
from crewgate.records.base import Status
from crewgate.records.change import FileChange, follow_links
from crewgate.records.names import is_ledger_path
from crewgate.records.verdict import Finding


def policy(case: Case) -> Iterator[Finding]:
    fault = _fault_left_behind(case)
    if fault:
        yield built_in(
            "POLICY",
            Status.NON_CONFORME,
            f"the change leaves the policy invalid: {fault}",
            f"mend {fault.path}; `crewgate validate` checks it",
            path=fault.path,
            line=fault.line,
            about="invalid",
        )
    # An agent meets PERIMETER outside its perimeter, unless the policy has softened that rule.
    perimeter_stands = "PERIMETER" not in case.policy.settings.statuses
    perimeter_of, linked = perimeters(case), _linked_instructions(case)
    for file in case.files:
        path, agent = file.path, case.agent_of(file.path)
        if fault and fault.path == path:
            continue
        if agent and perimeter_stands and path not in perimeter_of(agent):
            continue
        if case.policy.is_policy_file(path):
            message = f"{path} is part of the rules, and it changes"
            action = f"approve or reject the change to {path}"
            yield built_in("POLICY", Status.ESCALADE, message, action, path=path, agent=agent)
        elif (agent or is_workflow_path(path)) and (kind := steering_of(path) or linked.get(path)):
            yield _steering_change(case, file, kind)


def _steering_change(case: Case, file: FileChange, steering: Steering) -> Finding:
    path = file.path
    verb = "is added" if not file.old else "changes" if file.new else "is deleted"
    message = f"{path} {verb}, and it is {steering.kind}"
    if steering.kind in (WORKFLOW, ACTION) and path.lower().endswith((".yml", ".yaml")):
        old, new = case.before.file(path), case.after.file(path)
        powers = describe_change(old.data if old else b"", new.data if new else b"")
        noun = "workflow" if steering.kind == WORKFLOW else "action"
        message = f"the {noun} {path} {verb}; {powers}"
    ungranted = [name for name in case.agents_of(path) if not _grants(case, name, path, steering)]
    status, action = Status.RESERVE, f"check what {path} may now do"
    if ungranted:
        status, action = Status.ESCALADE, f"approve or reject the change to {path}"
    agent = ungranted[0] if ungranted else case.agent_of(path)
    return built_in("POLICY", status, message, action, path=path, agent=agent)


def _grants(case: Case, agent: str, path: str, steering: Steering) -> bool:
    """Whether the agent's paths name this kind of file. A wildcard such as `**` does not."""
    areas = case.policy.perimeter(agent, case.workflow).areas
    patterns = (pattern for area in areas if path in area for pattern in area.patterns)
    return any(steering.name in pattern and path in Globs([pattern]) for pattern in patterns)


def _linked_instructions(case: Case) -> dict[str, Steering]:
    """Where AGENTS.md or CLAUDE.md is a link, its target holds the instructions."""
    tree, linked = case.change.after, {}
    for name in INSTRUCTIONS:
        target = follow_links(tree, name)
        if target and (steering := steering_of(name)):
            linked[target] = Steering(steering.kind, posixpath.basename(target))
    return linked


def _fault_left_behind(case: Case) -> ConfigError | None:
    rules_change = any(
        is_contract_path(file.path) or file.path == "contracts" for file in case.files
    )
    # A module with no `paths` breaks when its folder goes, or gains a namesake.
    folders_matter = any(module.paths_are_default for module in case.policy.modules)
    files_come_or_go = any(not (file.old and file.new) for file in case.files)
    if not rules_change and not (folders_matter and files_come_or_go):
        return None
    tree = case.change.after
    try:
        left = load_policy(tree, case.cache, case.policy.inherited)
        if rules_change:
            left.require_single_owners(tree.files())
    except NotFetched:
        return None  # an address that the change brings is never fetched
    except ConfigError as fault:
        # A branch that began before the base's repair has not broken anything.
        return fault if rules_change or _was_valid(case) else None
    return None


def _was_valid(case: Case) -> bool:
    try:
        load_policy(case.change.before, copies=case.policy.inherited)
    except ConfigError:
        return False
    return True


def ledger(case: Case) -> Iterator[Finding]:
    for file in case.files:
        if is_ledger_path(file.path):
            fault = "is not the ledger's own copy" if file.new else "is deleted"
            yield built_in(
                "LEDGER",
                Status.NON_CONFORME,
                f"{file.path} {fault}",
                f"undo the change to {file.path}",
                path=file.path,
                agent=case.agent_of(file.path),
            )
