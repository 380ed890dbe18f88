"""Three ways from a bug report to a fix. Each leaves its result in the project's work tree."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import rig
from bugs import STORY, Bug
from fixes import test_environment

from crewgate.agents.repair.listing import Listing
from crewgate.agents.repair.requests import with_code
from crewgate.agents.reply.actions import Refused
from crewgate.analysis.code.symbols import named, symbols_in
from crewgate.crews.examples import examples_in, showing_values

AIDER = "aider-chat"
CONTEXT_TOKENS = 16384
_SHORT_FILE = 4000  # characters, up to which aider rewrites a file whole


@dataclass(frozen=True)
class Server:
    url: str  # without /v1
    model: str  # the server's name for it
    is_ollama: bool
    reads_until: Callable[[], float] = lambda: 0  # when it will have read the current prompt


@dataclass(frozen=True)
class Attempt:
    says_fixed: bool  # a passing verdict; for the others, the example and the suite pass
    detail: object = None
    is_out_of_time: bool = False
    read: int | None = None  # tokens, where the meter cannot count them


def plain(bug: Bug, project: Path, server: Server, seconds: int) -> Attempt:
    """One request at temperature 0, which is handed the function that upstream changed."""
    file = project / bug.path
    function = named(symbols_in(bug.path, file.read_text()), bug.function)[-1]
    listing = Listing(function)
    prompt = (
        f"{bug.story}\nThe bug is in this function:\n```python\n{listing.text}\n```\n\n"
        "Reply with the corrected function, in a code fence, and nothing else."
    )
    messages = [{"role": "user", "content": prompt}]
    body = {"model": server.model, "messages": messages, "temperature": 0, "stop": ["\n```\n"]}
    with suppress(httpx.ReadTimeout, Refused):
        reply = httpx.post(
            f"{server.url}/v1/chat/completions", json=body, timeout=seconds, trust_env=False
        )
        text = reply.raise_for_status().json()["choices"][0]["message"]["content"]
        (project.parent / "log.txt").write_text(text)
        block = re.search(r"```\w*\n(.*?)(?:```|\Z)", text, re.DOTALL)
        file.write_text(with_code(file.read_text(), listing, block[1] if block else text))
    return Attempt(_passes(bug, project))


def aider(bug: Bug, project: Path, server: Server, seconds: int) -> Attempt:
    """Handed the file that upstream changed, and the example and the suite as its test."""
    model, folder = f"openai/{server.model}", project.parent
    # With these facts at hand, it looks nothing up on the network.
    facts = {"max_input_tokens": CONTEXT_TOKENS, "litellm_provider": "openai", "mode": "chat"}
    (folder / "models.json").write_text(json.dumps({model: facts}))
    is_short = len((project / bug.path).read_text()) <= _SHORT_FILE
    command = [
        *(rig.installed(AIDER) / "bin/aider", bug.path, "--message", bug.story),
        *("--model", model, "--model-metadata-file", folder / "models.json"),
        *("--edit-format", "whole" if is_short else "diff", "--no-suggest-shell-commands"),
        *("--test-cmd", _test_command(bug, project), "--auto-test", "--yes-always"),
        *("--no-git", "--no-analytics", "--no-check-update", "--no-show-release-notes"),
        *("--no-show-model-warnings", "--no-detect-urls", "--no-pretty", "--no-auto-lint"),
    ]
    variables = {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "none",
        "HOME": str(folder),
    }
    variables |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true"}
    is_out_of_time = _run(command, project, variables, seconds, server) is None
    return Attempt(_passes(bug, project), {"ended": not is_out_of_time}, is_out_of_time)


def crewgate(bug: Bug, project: Path, server: Server, seconds: int) -> Attempt:
    """Handed nothing but the story."""
    model = server.model if server.is_ollama else f"openai:{server.model}"
    variables = {"OLLAMA_HOST": server.url, "OPENAI_BASE_URL": f"{server.url}/v1"}
    command = [rig.CREWGATE, "run", "--story", STORY, "--model", model]
    command += ["--budget", f"{seconds}s", "--format", "json"]
    output = _run(command, project, variables, 10 * seconds, server)
    if not output:  # log.txt says why
        return Attempt(False, {"verdict": "none"})
    verdict = json.loads(output)
    (project.parent / "verdict.json").write_bytes(output)
    rig.git(project, "checkout", "-q", "synthesis/BUG-1")
    status = verdict["pmo_verdict"]["status"]
    searches = [each["search"] for each in verdict["dossier"]["deliveries"] if "search" in each]
    # Ollama counts no prompt whose reply is cut off. crewgate's estimate includes what was cached.
    read = sum(each["prompt_tokens"] for each in verdict["dossier"]["deliveries"])
    detail = {"verdict": status, "searches": searches}
    return Attempt(status in ("GO", "RESERVE"), detail, read=read if server.is_ollama else None)


def _test_command(bug: Bug, project: Path) -> str:
    example = project.parent / "example.py"
    example.write_text(showing_values(examples_in(bug.story)[0]))
    python = f"PYTHONPATH=src:. timeout 60 {test_environment()}/bin/python -B"
    options = "-q -x -c /dev/null --rootdir . -p no:cacheprovider --tb=short"
    tests = f"{python} {shlex.quote(str(example))} && {python} -m pytest {options}"
    # aider would run it in the folder of the file that it edits.
    return f"ulimit -v 4000000; cd {shlex.quote(str(project))} && {tests}"


def _passes(bug: Bug, project: Path) -> bool:
    command = _test_command(bug, project)
    return not subprocess.run(command, shell=True, cwd=project, capture_output=True).returncode


def _run(
    command: list, project: Path, variables: dict[str, str], seconds: int, server: Server
) -> bytes | None:
    """Its output, or None at the time limit, or once its prompt cannot be read before that."""
    deadline = time.monotonic() + seconds
    with (
        (project.parent / "log.txt").open("wb") as log,
        subprocess.Popen(
            command,
            cwd=project,
            env={**rig.ENVIRONMENT, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        while max(time.monotonic(), server.reads_until()) < deadline:
            with suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=0.5)[0]
                log.write(output)
                return output
        os.killpg(process.pid, signal.SIGKILL)
        log.write(process.communicate()[0])
        return None


CONTENDERS = {"plain": plain, "aider": aider, "crewgate": crewgate}
