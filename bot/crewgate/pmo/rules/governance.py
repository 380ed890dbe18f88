"""The gate's own files: POLICY and LEDGER."""

from collections.abc import Iterator

from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path, is_workflow_path
from crewgate.errors import ConfigError
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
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
    # An agent meets PERIMETER on these files, unless the policy has softened that rule.
    perimeter_stands = "PERIMETER" not in case.policy.settings.statuses
    for path in (file.path for file in case.files):
        agent = case.agent_of(path)
        if (agent and perimeter_stands) or (fault and fault.path == path):
            continue
        if case.policy.is_policy_file(path):
            status, action = Status.ESCALADE, f"approve or reject the change to {path}"
            message = f"{path} is part of the rules, and it changes"
        elif is_workflow_path(path):
            status, action = Status.RESERVE, f"check what {path} may now do"
            message = f"the workflow {path} changes"
        else:
            continue
        yield built_in("POLICY", status, message, action, path=path, agent=agent)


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
        left = load_policy(tree)
        if rules_change:
            left.require_single_owners(tree.files())
    except ConfigError as fault:
        # A branch that began before the base's repair has not broken anything.
        return fault if rules_change or _was_valid(case) else None
    return None


def _was_valid(case: Case) -> bool:
    try:
        load_policy(case.change.before)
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
