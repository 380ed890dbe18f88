"""Whether the workflows, the token and the branches' protection are as the gate needs them."""

from collections.abc import Iterator
from functools import partial

from crewgate.base.errors import CrewgateError
from crewgate.contracts.loader import load_policy
from crewgate.forge.actions.job import CONTEXT
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.protection import BranchRules, NotInPlan, Protection, protection_of
from crewgate.forge.setup.diagnosis import Diagnosis, SetupFix
from crewgate.forge.workflows import FILES, GITEA_FOLDER, GITHUB_FOLDER, RELAYED
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

_FREE_PLAN = (
    "GitHub Free protects no branch of a private repository. Verdicts are shown and recorded, but "
    "none stops a merge, and any writer can rewrite the ledger: make it public, or upgrade"
)


def examine_forge(repository: Repository, forge: Forge) -> Iterator[Diagnosis]:
    try:
        details = forge.describe()
    except RequestRefused as refusal:
        raise CrewgateError(f"{refusal}: set GITHUB_TOKEN to one for {forge.repository}") from None
    if details.get("permissions", {}).get("push"):
        yield Diagnosis("token", "ok", f"its account may write to {forge.repository}")
    else:
        yield Diagnosis("token", "warning", "it only reads: `publish` needs write permission")
    branch = details["default_branch"]
    pushed = repository.find_commit(f"refs/remotes/origin/{branch}")
    tree = CommitSnapshot(repository, pushed or repository.commit("HEAD"))
    is_gitea = forge.name == "Gitea"
    folder = GITEA_FOLDER if is_gitea and tree.files(GITEA_FOLDER) else GITHUB_FOLDER
    is_relayed = not details.get("private") and details["html_url"].startswith(
        "https://github.com/"
    )
    yield (workflow := _workflow(tree, folder, branch, is_relayed))
    ledger, protection = load_policy(tree).settings.verdicts_branch, protection_of(forge)
    try:
        rules = {name: protection.read(name) for name in (branch, ledger)}
    except NotInPlan:
        yield Diagnosis("protection", "warning", _FREE_PLAN)
        return
    can_pass = bool(pushed) and workflow.state == "ok"
    yield _required_status(protection, branch, rules[branch], can_pass, ledger)
    if rules[ledger].keeps_history:
        yield Diagnosis("ledger", "ok", f"{ledger} is protected")
    else:
        action = f"protect {ledger} from deletion and forced pushes"
        repair = SetupFix(action, partial(protection.keep_history, ledger))
        detail = f"any writer can rewrite {ledger}: run `crewgate doctor --fix`"
        yield Diagnosis("ledger", "warning", detail, repair)
    if rules[branch].wants_signatures:
        detail = f"{branch} takes only signed commits, and a crew's are not: sign them again first"
        yield Diagnosis("signatures", "warning", detail)
    if rules[ledger].wants_signatures:
        detail = f"{ledger} takes only commits that the forge verifies: leave it out of that rule"
        yield Diagnosis("signatures", "problem", detail)


def _workflow(tree: CommitSnapshot, folder: str, branch: str, is_relayed: bool) -> Diagnosis:
    main, relay = (tree.entry(f"{folder}/{name}") for name in FILES)
    if not main and tree.entry(f"{GITHUB_FOLDER}/{FILES[0]}"):
        detail = f"Gitea ignores {GITHUB_FOLDER} once {folder} exists: run `crewgate init --gate`"
        return Diagnosis("workflow", "problem", f"{detail}, commit and push")
    if not main:
        detail = f"{branch} has no {folder}/{FILES[0]}: run `crewgate init`, commit and push"
        return Diagnosis("workflow", "warning", detail)
    if is_relayed and not (relay and RELAYED.encode() in tree.read(relay)):
        detail = (
            "GitHub blocks `pull_request_target` in public repositories, and these workflows do "
            f"not relay by default: delete {folder}/crewgate*.yml, and run `crewgate init --gate`"
        )
        return Diagnosis("workflow", "warning", detail)
    return Diagnosis("workflow", "ok", f"{folder}/{FILES[0]} is on {branch}")


def _required_status(
    protection: Protection, branch: str, rules: BranchRules, can_pass: bool, ledger: str
) -> Diagnosis:
    if rules.requires(CONTEXT):
        return Diagnosis("protection", "ok", f"{branch} requires {CONTEXT}")
    repair = None
    if ledger == branch:
        fix = "requiring the status would stop crewgate's own pushes, so move `verdicts_branch`"
    elif not can_pass:  # with no workflow, a required status would stop every merge
        fix = "push a working workflow, then run `crewgate doctor --fix`"
    else:
        fix = f"require the status {CONTEXT} on {branch}, or run `crewgate doctor --fix`"
        action = f"require the status {CONTEXT} on {branch}; changes then need a pull request"
        repair = SetupFix(action, partial(protection.require_status, branch, CONTEXT))
    return Diagnosis("protection", "warning", f"no verdict stops a merge: {fix}", repair)
