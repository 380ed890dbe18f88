"""Opens a throwaway pull request, waits for its verdict, and closes it."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.forge.actions.job import CONTEXT
from crewgate.forge.api import Forge
from crewgate.forge.api.models import Pull
from crewgate.forge.setup.diagnosis import Diagnosis
from crewgate.records.base import Status
from crewgate.records.change import Entry
from crewgate.repository.git import Repository
from crewgate.repository.remotes import Remote

_POLL_SECONDS = 5
_TITLE = "Rehearse crewgate's set-up"
_TEXT = "`crewgate doctor --rehearse` opened this to see it judged, and closes it. Do not merge.\n"
_OBSERVING = "Observing only. "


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
        state, text = forge.latest_status(pull.head, CONTEXT)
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
