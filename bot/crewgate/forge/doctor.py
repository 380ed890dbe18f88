"""What `crewgate doctor` checks, mends and rehearses on a forge."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Literal, NamedTuple

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.contracts.loader import load_policy
from crewgate.forge.actions.job import CONTEXT
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.models import Pull
from crewgate.forge.api.protection import BranchRules, NotInPlan, Protection, protection_of
from crewgate.forge.signing import sign_the_ledger
from crewgate.forge.workflows import GITEA_FOLDER, GITHUB_FOLDER, MAIN, NIGHTLY, main_workflow
from crewgate.records.base import Status
from crewgate.records.change import Entry
from crewgate.repository.git import Repository
from crewgate.repository.remotes import Remote
from crewgate.repository.snapshots import CommitSnapshot

_FREE_PLAN = (
    "GitHub Free protects no branch of a private repository. Verdicts are shown and recorded, but "
    "none stops a merge, and any writer can rewrite the ledger: make it public, or upgrade"
)
_DIRECT = re.compile(r"^[^#\n]*\bpull_request_target\b", re.MULTILINE)
_INSTALLER_FILE = re.compile(r"\.\w+/workflows/crewgate/[\w.+-]+")
_POLL_SECONDS = 5
_TITLE = "Rehearse crewgate's set-up"
_TEXT = "`crewgate doctor` opened this to see it judged, and closes it. Do not merge.\n"
_OBSERVING = "Observing only. "


class SetupFix(NamedTuple):
    description: str  # shown before anything is done
    apply: Callable[[], str | None]  # returns what is left for the user to do
    needs_a_verdict: bool = False  # without a working workflow, it would stop every merge


class Diagnosis(NamedTuple):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str  # with the fix, unless all is well
    repair: SetupFix | None = None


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
    is_blocked = not details.get("private") and details["html_url"].startswith(
        "https://github.com/"
    )
    yield (workflow := _workflow(tree, folder, branch, is_gitea, is_blocked))
    for name in filter(forge.is_idled, (MAIN, NIGHTLY)):
        detail = f"GitHub turned {name} off after 60 quiet days: run `crewgate doctor --fix`"
        repair = SetupFix(f"turn {name} on again", partial(forge.enable, name))
        yield Diagnosis("schedule", "warning", detail, repair)
    text, settings = main_workflow(tree, folder), load_policy(tree).settings
    ledger, protection = settings.verdicts_branch, protection_of(forge)
    try:
        rules = {name: protection.read(name) for name in (branch, ledger)}
    except NotInPlan:
        yield Diagnosis("protection", "warning", _FREE_PLAN)
        return
    can_pass = bool(pushed and text) and workflow.state != "problem"
    yield _required_status(protection, branch, rules[branch], can_pass, ledger)
    if rules[ledger].keeps_history:
        yield Diagnosis("ledger", "ok", f"{ledger} is protected")
    else:
        action = f"protect {ledger} from deletion and forced pushes"
        repair = SetupFix(action, partial(protection.keep_history, ledger))
        detail = f"any writer can rewrite {ledger}: run `crewgate doctor --fix`"
        yield Diagnosis("ledger", "warning", detail, repair)
    # Gitea has no environments, and `pull_request_target` may run from a branch that ours refuses.
    if can_pass and not (settings.signers or is_gitea or _DIRECT.search(text)):
        action = (
            f"make a signing key that only the workflows of {branch} can read, "
            f"and push a commit to {branch} that lists it in the policy"
        )
        repair = SetupFix(action, partial(sign_the_ledger, repository, forge, branch, ledger))
        detail = "any writer can add a false approval to the ledger: run `crewgate doctor --fix`"
        yield Diagnosis("signers", "warning", detail, repair)
    if rules[branch].wants_signatures:
        detail = f"{branch} takes only signed commits, and a crew's are not: sign them again first"
        yield Diagnosis("signatures", "warning", detail)
    if rules[ledger].wants_signatures:
        detail = f"{ledger} takes only commits that the forge verifies: leave it out of that rule"
        yield Diagnosis("signatures", "problem", detail)


def _workflow(
    tree: CommitSnapshot, folder: str, branch: str, is_gitea: bool, blocks_direct_runs: bool
) -> Diagnosis:
    text, path = main_workflow(tree, folder), f"{folder}/{MAIN}"
    again = f"run `git rm -r {folder}/crewgate*` and `crewgate init --gate`, commit and push"
    if not text and main_workflow(tree, GITHUB_FOLDER):
        detail = f"Gitea ignores {GITHUB_FOLDER} once {folder} exists: run `crewgate init --gate`"
        return Diagnosis("workflow", "problem", f"{detail}, commit and push")
    if not text:
        detail = f"{branch} has no {path}: run `crewgate init`, commit and push"
        return Diagnosis("workflow", "warning", detail)
    if missing := _missing_to_install(tree, text):
        detail = f"{path} installs crewgate with {missing}, which {branch} lacks: {again}"
        return Diagnosis("workflow", "problem", detail)
    if is_gitea and not _DIRECT.search(text):
        detail = f"{path} was written for github.com, as init saw no other `origin`: {again}"
        return Diagnosis("workflow", "problem", detail)
    if blocks_direct_runs and _DIRECT.search(text):
        detail = f"GitHub blocks `pull_request_target` in public repositories: {again}"
        return Diagnosis("workflow", "warning", detail)
    if "vars.CREWGATE_SOURCE" in text:
        detail = f"{path} works only if the variable CREWGATE_SOURCE is set: {again}"
        return Diagnosis("workflow", "warning", detail)
    return Diagnosis("workflow", "ok", f"{path} is on {branch}")


def _missing_to_install(tree: CommitSnapshot, workflow: str) -> str | None:
    """The installer's script, or a file that the script reads."""
    needed = _INSTALLER_FILE.findall(workflow)[:1]
    if needed and (script := tree.entry(needed[0])):
        needed = _INSTALLER_FILE.findall(tree.read(script).decode(errors="replace"))
    return next((path for path in needed if not tree.entry(path)), None)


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
        require = partial(protection.require_status, branch, CONTEXT)
        repair = SetupFix(action, require, needs_a_verdict=True)
    return Diagnosis("protection", "warning", f"no verdict stops a merge: {fix}", repair)


def rehearse(
    repository: Repository, forge: Forge, seconds: float, say: Callable[[str], None]
) -> Diagnosis:
    """Any verdict proves the set-up. The pull request and its branch go, whatever happens."""
    remote, base = Remote(repository, "origin"), forge.describe()["default_branch"]
    if not (tip := remote.fetch_branch(base)):
        raise CrewgateError(f"the forge has no branch {base}: push it first")
    branch = f"crewgate-rehearsal-{secrets.token_hex(4)}"
    head = _commit(repository, tip, branch)
    with ExitStack() as cleanup:
        remote.advance(branch, head, None)
        cleanup.callback(remote.delete, branch, head)
        pull = forge.open_pull(branch, base, _TITLE, _TEXT)
        cleanup.callback(forge.close_pull, pull.number)
        say(f"Opened {pull.html_url}. Waiting up to {seconds:.0f} s for its verdict.")
        return _await_verdict(forge, pull, seconds)


def _commit(repository: Repository, tip: str, name: str) -> str:
    repository.require_identity()
    blob = repository.text("hash-object", "-w", "--stdin", stdin=_TEXT.encode())
    tree = repository.write_tree(tip, {f"{name}.md": Entry("100644", blob)})
    return repository.text("commit-tree", "-p", tip, "-m", _TITLE, tree)


def _await_verdict(forge: Forge, pull: Pull, seconds: float) -> Diagnosis:
    deadline = time.monotonic() + seconds
    while True:
        statuses = forge.statuses(pull.head, CONTEXT)
        state, text = (statuses[-1].state, statuses[-1].description) if statuses else ("", "")
        told = f"{pull.html_url}: {one_line(text)}"
        if state == "error":
            return Diagnosis("rehearsal", "problem", told)
        if text.removeprefix(_OBSERVING).partition(":")[0] in list(Status):
            return Diagnosis("rehearsal", "ok", f"the workflow judged {told}")
        if time.monotonic() >= deadline:
            break
        time.sleep(_POLL_SECONDS)
    if state:
        detail = f"the workflow started, and gave no verdict in {seconds:.0f} s: raise --wait"
        return Diagnosis("rehearsal", "problem", f"{detail}. {told}")
    return Diagnosis(
        "rehearsal",
        "problem",
        f"{pull.html_url} got no status in {seconds:.0f} s. Look at the Actions page: no run means "
        "that Actions is off or blocked, a waiting one has no runner, and a failed one says why",
    )
