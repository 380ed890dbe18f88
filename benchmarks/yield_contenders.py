"""Three ways from a story to code. Each gets the same story, stub and visible check."""

import ast
import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import rig
from humaneval import Problem
from token_meter import CONTEXT_TOKENS

AIDER = "aider-chat"
CHECK_COMMAND = "python3 -B check.py"
SAMPLES = int(os.environ.get("SAMPLES", "8"))  # crewgate's, for each story
PATIENCE = "36000"  # seconds


class Attempt(NamedTuple):
    code: str
    verdict: str | None = None
    findings: tuple[str, ...] = ()


def plain(problem: Problem, model: str, host: str, folder: Path) -> Attempt:
    prompt = (
        f"{problem.story}\nsolution.py\n```python\n{problem.stub}```\n\n"
        "Reply with the whole of solution.py, changed, in a code fence."
    )
    messages = [{"role": "user", "content": prompt}]
    body = {"model": model, "messages": messages, "stream": False, "options": {"temperature": 0}}
    reply = httpx.post(f"{host}/api/chat", json=body, timeout=None, trust_env=False)
    text = reply.raise_for_status().json()["message"]["content"]
    (folder / "reply.md").write_text(text)
    blocks = re.findall(r"```\w*\n(.*?)(?:```|\Z)", text, re.DOTALL)
    code = next((block for block in blocks if f"def {problem.name}" in block), text)
    # Read kindly: it may leave out the stub's imports and helpers, or try its function wrongly.
    with suppress(SyntaxError):
        nodes = ast.parse(code).body
        code = "\n".join(ast.unparse(n) for n in nodes if not isinstance(n, ast.Expr | ast.Assert))
    return Attempt(f"{problem.stub}\n{code}")


def aider(problem: Problem, model: str, host: str, folder: Path) -> Attempt:
    project = _project(problem, folder, {})
    # With these facts at hand, it looks nothing up on the network.
    facts = {"max_input_tokens": CONTEXT_TOKENS, "litellm_provider": "ollama_chat", "mode": "chat"}
    (folder / "models.json").write_text(json.dumps({f"ollama_chat/{model}": facts}))
    command = [
        *(rig.installed(AIDER) / "bin/aider", "solution.py", "--message", problem.story),
        *("--model", f"ollama_chat/{model}", "--model-metadata-file", folder / "models.json"),
        *("--edit-format", "whole", "--test-cmd", CHECK_COMMAND, "--auto-test", "--yes-always"),
        *("--no-git", "--no-analytics", "--no-check-update", "--no-show-release-notes"),
        *("--no-show-model-warnings", "--no-detect-urls", "--no-pretty", "--timeout", PATIENCE),
    ]
    variables = {"OLLAMA_API_BASE": host, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true"}
    _run(command, project, {**variables, "HOME": str(folder)}).check_returncode()
    return Attempt((project / "solution.py").read_text())


def crewgate(problem: Problem, model: str, host: str, folder: Path) -> Attempt:
    task = {"description": "Implement the story in solution.py.", "expectedOutput": "Working code"}
    crew = {
        "goal": "Deliver the story",
        "agents": {"coder": {"role": "a Python programmer", "goal": "Write correct code"}},
        "tasks": {"code": {**task, "agent": "coder", "samples": SAMPLES}},
    }
    contract = {"module": "solution", "owner": "coder", "paths": ["solution.py"]}
    policy = {"checks": {"examples": CHECK_COMMAND}, "max_rework": 0, "timeout": int(PATIENCE)}
    policy["proof"] = "examples"
    files = {
        "crews/solo.yaml": json.dumps(crew),
        "contracts/solution.yaml": json.dumps({"code_contract": contract}),
        "contracts/pmo.yaml": json.dumps({"pmo": policy}),
        "stories/US-1.md": problem.story,
    }
    project = _project(problem, folder, files)
    command = [rig.CREWGATE, "run", "--story", "stories/US-1.md", "--model", model]
    options = ["--format", "json", "--context", str(CONTEXT_TOKENS), "--timeout", PATIENCE]
    verdict = json.loads(_run([*command, *options], project, {"OLLAMA_HOST": host}).stdout)
    code = rig.git(project, "show", "synthesis/US-1:solution.py")
    findings = tuple(f"{each['rule']}: {each['message']}" for each in verdict["findings"])
    return Attempt(code, verdict["pmo_verdict"]["status"], findings)


def _project(problem: Problem, folder: Path, files: dict[str, str]) -> Path:
    shared = {"solution.py": problem.stub, "check.py": problem.check}
    return rig.start_repository(folder / "project", shared | files)


def _run(command: list, project: Path, variables: dict[str, str]) -> subprocess.CompletedProcess:
    done = subprocess.run(
        command,
        cwd=project,
        env={**rig.ENVIRONMENT, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    (project.parent / "log.txt").write_bytes(done.stderr + done.stdout)
    return done


CONTENDERS = {"plain": plain, "aider": aider, "crewgate": crewgate}
