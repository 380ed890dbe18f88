"""Ways from a story to a feature. Each leaves its result in the project's work tree."""

import json
import re
import shlex
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import rig
from feature_patches import text_of
from feature_sandbox import Sandbox
from feature_script import MODEL, Script, serving
from feature_stories import STORY, WORKFLOW, Story, drafted
from fixes import is_test_file
from token_meter import token_meter

_MINI = ("mini-swe-agent", "mini-swe-agent==2.4.6")
_REPLY_SECONDS = 3000
_MOST_INTERRUPTIONS = 5
# Its own limits are a price, which a local server has not, and 30 s, which a suite may need.
_MINI_STEPS, _MINI_COMMAND_SECONDS = 250, 180


@dataclass(frozen=True)
class Server:
    url: str
    model: str


@dataclass
class Attempt:
    called_done: bool = False
    verdict: str = "none"
    interruptions: int = 0
    read: int = 0
    written: int = 0
    calls: int = 0
    seconds: float = 0


def crewgate(story: Story, project: Path, server: Server) -> Attempt:
    """With a human who approves what the story itself asks for, and nothing else."""
    run = [rig.CREWGATE, "run", "--story", STORY, "--model", f"openai:{server.model}"]
    run += ["--timeout", str(_REPLY_SECONDS), "--format", "json"]
    with _metered(server) as (url, attempt):
        while attempt.interruptions < _MOST_INTERRUPTIONS:
            output = _run(run, project, {"OPENAI_BASE_URL": url})
            if not output.strip():
                attempt.verdict = "none"
                break
            (project.parent / "verdict.json").write_text(output)
            verdict = json.loads(output)
            attempt.verdict = verdict["pmo_verdict"]["status"]
            if attempt.verdict != "ESCALADE":
                break
            attempt.interruptions += 1
            asked = [each for each in verdict["findings"] if each["status"] == "ESCALADE"]
            if not all(is_asked_for(finding, story) for finding in asked):
                break
            reason = ["--reason", "The story asks for it."]
            _run([rig.CREWGATE, "resolve", WORKFLOW, "approve", *reason], project, {})
    if rig.git(project, "branch", "--list", f"synthesis/{WORKFLOW}"):
        rig.git(project, "checkout", "-q", "--detach", f"synthesis/{WORKFLOW}")
    attempt.called_done = attempt.verdict in ("GO", "RESERVE")
    return attempt


def scripted(story: Story, project: Path, _: Server, left_out: int | None = None) -> Attempt:
    """crewgate, with upstream's patch in place of a model."""
    with serving(Script(story, project, left_out)) as url:
        return crewgate(story, project, Server(url, MODEL))


def scripted_in_part(story: Story, project: Path, server: Server) -> Attempt:
    """Likewise, less one criterion, which the story's id picks. None may be called done."""
    return scripted(story, project, server, zlib.crc32(story.id.encode()) % len(story.bullets) + 1)


def is_asked_for(finding: Mapping[str, str], story: Story) -> bool:
    path = finding.get("path")
    match finding["rule"]:
        case "DEPENDENCY":
            words = re.findall(r"[\w@/.-]*\w", finding.get("about") or finding["message"])
            return any(package.name in words for package in story.packages)
        case "INTERFACE":
            moved = (place for move in story.moves for place in (move.old, move.new))
            return path in (*story.breaks, *moved, *(each.path for each in story.renames))
        case "TEST-WEAKENED":  # only where upstream, too, changed what an old test says
            if path not in story.patch or not is_test_file(path):
                return False
            old, new = text_of(story.before / path) or "", story.patch[path] or ""
            return not set(old.splitlines()) <= set(new.splitlines())
    return False


def mini_swe_agent(story: Story, project: Path, server: Server) -> Attempt:
    """Its shell has no network, so the story's new packages are installed beforehand."""
    folder, python = project.parent, rig.installed(*_MINI) / "bin/python"
    sandbox = Sandbox(project, folder / "home")
    steps = [drafted(project)["setup"]]
    if story.packages:
        steps.append(_installation_of_packages(story))
    sandbox.install(" && ".join(steps))
    job = {
        "task": story.text,
        "model": f"openai/{server.model}",
        "prefix": sandbox.prefix(),
        "timeout": _REPLY_SECONDS,
        "steps": _MINI_STEPS,
        "command_seconds": _MINI_COMMAND_SECONDS,
        "trajectory": str(folder / "trajectory.json"),
    }
    # With these, it looks nothing up on the network and reads none of the user's settings.
    variables = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_TELEMETRY": "False"}
    variables |= {"MSWEA_GLOBAL_CONFIG_DIR": str(folder / "settings"), "MSWEA_SILENT_STARTUP": "1"}
    command = [python, "-I", Path(__file__).resolve().with_name("feature_mini.py")]
    with _metered(server) as (url, attempt):
        variables |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        output = _run(command, project, variables, json.dumps(job))
    attempt.verdict = (output.split() or ["none"])[-1]
    attempt.called_done = attempt.verdict == "Submitted"
    return attempt


def _installation_of_packages(story: Story) -> str:
    """It declares nothing. For npm, the versions are upstream's."""
    if not story.is_javascript:
        return shlex.join(["pip", "install", "-q", *(each.name for each in story.packages)])
    wanted = [
        f"{each.name}@{json.loads(story.patch[each.manifest])['dependencies'][each.name]}"
        for each in story.packages
    ]
    return shlex.join(["npm", "install", "--no-save", "--no-audit", "--no-fund", *wanted])


@contextmanager
def _metered(server: Server) -> Iterator[tuple[str, Attempt]]:
    """The address to use, and an attempt that holds the costs afterwards."""
    attempt, started = Attempt(), time.monotonic()
    with token_meter(server.url.rstrip("/").removesuffix("/v1")) as meter:
        yield f"{meter.url}/v1", attempt
    attempt.seconds = round(time.monotonic() - started, 1)
    attempt.read, attempt.written = meter.prompt_tokens, meter.reply_tokens
    attempt.calls = meter.calls


def _run(command: list, project: Path, variables: Mapping[str, str], stdin: str = "") -> str:
    with (project.parent / "log.txt").open("a") as log:
        environment = {**rig.ENVIRONMENT, **variables}
        options = {"cwd": project, "env": environment, "input": stdin, "text": True}
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=log, **options).stdout


CONTENDERS: dict[str, Callable[[Story, Path, Server], Attempt]] = {
    "crewgate": crewgate,
    "mini-swe-agent": mini_swe_agent,
    "scripted": scripted,
    "scripted-in-part": scripted_in_part,
}
