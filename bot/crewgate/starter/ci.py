"""Reads the commands that a project runs on itself: in CI, and by make, just, tox or npm.

Nothing is run or guessed: a command that depends on the runner's state is left out.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.structs import as_list
from crewgate.starter.manifests import Project, table

_WORKFLOWS = (".github/workflows", ".gitea/workflows")
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_USUAL_TASKS = ("test", "lint", "typecheck", "type-check", "check-types", "types", "format:check")
_NOT_A_GATE = re.compile(r"e2e|integration|bench|release|deploy|publish|nightly|windows|macos|fix")
_DEEPEST = 5  # tasks that call tasks
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_VALUED = r"--(?:group|only-group|extra|with|python|package|project|directory)|-p"
_WRAPPER = re.compile(
    rf"(?:(?:uv|poetry|pdm|pipenv) run(?: (?:{_VALUED}) \S+| -\S+)*|npx(?: -\S+)*|pnpm exec|uvx"
    r"|(?:python3? -m )?coverage run(?: -[^m]\S*)* -m|python3? -m) "
)
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")


class CiStep(NamedTuple):
    words: list[str]
    env: dict[str, str]
    source: str  # the file that says to run it
    version: str = ""  # of the tool, where that file names one


def steps_in_ci(project: Project) -> list[CiStep]:
    found = [*_of_workflows(project), *_of_gitlab(project)]
    return [step for each in found for step in _expanded(project, each)]


def steps_in_tasks(project: Project) -> list[CiStep]:
    """Those of the tasks that bear the usual names."""
    files = {"npm": "package.json"} | {name: _task_file(project, name) for name in _TASK_FILES}
    found = (
        CiStep([program, *["run"] * (program == "npm"), task], {}, file)
        for program, file in files.items()
        for task in _USUAL_TASKS
        if file and (program != "npm" or task in scripts_of(project))
    )
    return [step for each in found for step in _expanded(project, each)]


def scripts_of(project: Project) -> dict[str, Any]:
    return table(project.json("package.json"), "scripts")


def _of_workflows(project: Project) -> Iterator[CiStep]:
    for path in (path for folder in _WORKFLOWS for path in project.layout.files(folder)):
        workflow = _yaml(project, path)
        events = workflow.get("on") or []
        names = events if isinstance(events, dict) else as_list(events)
        if "crewgate" in path or not any(e in names for e in ("pull_request", "workflow_call")):
            continue
        for name, job in table(workflow, "jobs").items():
            job = table(job)
            about = f"{path.rpartition('/')[2]} {name} {job.get('runs-on')}".lower()
            if not (_NOT_A_GATE.search(about) or "services" in job or _may_fail(job)):
                yield from _of_job(workflow, job, path)


def _of_job(workflow: dict[str, Any], job: dict[str, Any], path: str) -> Iterator[CiStep]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    for step in map(table, as_list(job.get("steps", []))):
        folder = (defaults | step).get("working-directory", ".")
        if "if" in step or _may_fail(step) or folder != ".":
            continue
        given = table(workflow, "env") | table(job, "env") | table(step, "env")
        env = {key: value or "" for key, value in given.items() if "$" not in str(value)}
        action, options = str(step.get("uses")).partition("@")[0], table(step, "with")
        script = {
            "pre-commit/action": "pre-commit run",
            "j178/prek-action": "pre-commit run",
            "golangci/golangci-lint-action": f"golangci-lint run {options.get('args') or ''}",
        }.get(action, str(step.get("run") or ""))
        script = _filled(script, r"\$\{\{ *env\.(\w+) *\}\}|\$\{?(\w+)\}?", env)
        own = {key: str(env[key]) for key in table(step, "env") if key in env}
        version = str(options.get("version") or "")
        yield from (each._replace(version=version) for each in _steps_of(script, own, path))


def _of_gitlab(project: Project) -> Iterator[CiStep]:
    for name, job in _yaml(project, ".gitlab-ci.yml").items():
        job = table(job)
        if not (_NOT_A_GATE.search(name) or job.keys() & {"services", "allow_failure", "when"}):
            script = "\n".join(map(str, as_list(job.get("script", []))))
            yield from _steps_of(script, {}, ".gitlab-ci.yml")


def _may_fail(part: dict[str, Any]) -> bool:
    return part.get("continue-on-error") == "true"


def _steps_of(script: str, env: dict[str, str], source: str) -> Iterator[CiStep]:
    """Up to the first line that moves to another folder, or opens a condition or a loop."""
    for line in re.split(r"\n|&&", script.replace("\\\n", " ")):
        if re.match(r"\s*(?:cd|pushd|if|for|while|case)\b|.*<<", line):
            return
        with suppress(ValueError):
            words, own = shlex.split(line, comments=True), dict[str, str]()
            while words and _ASSIGNMENT.fullmatch(words[0]):
                name, _, value = words.pop(0).partition("=")
                own |= {} if "$" in value else {name: value}
            text = shlex.join(words)
            while wrapper := _WRAPPER.match(text):
                text = text[wrapper.end() :]
            if text and not re.search(r"[$`|<>;{}]", text):
                yield CiStep(shlex.split(text), env | own, source)


def _expanded(project: Project, step: CiStep, depth: int = 0) -> Iterator[CiStep]:
    """Each tool apart, so that its failures can be compared with those of the base."""
    program, *arguments = step.words
    if program in _TASK_FILES and not any(word.startswith("-") for word in arguments):
        text = project.text(_task_file(project, program))
        script = "\n".join(_recipe(text, program, name) for name in arguments)
    elif program == "tox":
        script = _tox_commands(project, arguments)
    elif program in ("pre-commit", "prek") and "run" in arguments:
        yield from _hooks(project, step)
        return
    else:
        yield step
        return
    for inner in _steps_of(script, step.env, step.source) if depth < _DEEPEST else ():
        yield from _expanded(project, inner, depth + 1)


def _task_file(project: Project, program: str) -> str:
    return next(filter(project.has, _TASK_FILES[program]), "")


def _recipe(text: str, program: str, name: str) -> str:
    """Its prerequisites as calls, then its lines."""
    text = text.replace("\r\n", "\n").replace("\\\n", " ")
    head = rf"^@?{re.escape(name)}(?: \*\w+)? *:(?!=)([^#\n]*).*"
    found = re.search(rf"{head}((?:\n[ \t].*)*)", text, re.MULTILINE)
    if not found:
        return ""
    values = dict(re.findall(r"""(?m)^(\w+) *[:?]?= *["']?([^#\n"'(]*)["']? *(?:#.*)?$""", text))
    lines = [f"{program} {word}" for word in found[1].split()]
    lines += [line.strip().lstrip("@") for line in found[2].split("\n")]
    values |= {"MAKE": "make", "args": "", "ARGS": ""}
    return _filled("\n".join(lines), r"\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}", values)


def _tox_commands(project: Project, arguments: list[str]) -> str:
    names = arguments[arguments.index("-e") + 1 :][:1] if "-e" in arguments else []
    tox, ini = table(project.toml("pyproject.toml"), "tool", "tox"), project.ini("tox.ini")
    name = names[0] if names else ""
    listed = (table(tox, "env", name) or table(tox, "env_run_base")).get("commands", [])
    lines = [shlex.join(word for word in line if isinstance(word, str)) for line in listed]
    written = table(ini, f"testenv:{name}").get("commands") or table(ini, "testenv").get("commands")
    return re.sub(r"\{posargs:?([^{}]*)\}", r"\1", "\n".join(lines) or str(written or ""))


def _hooks(project: Project, step: CiStep) -> Iterator[CiStep]:
    """pre-commit needs the network to run a hook, so the tool is called by itself."""
    commands = {"ruff": "ruff check", "ruff-check": "ruff check", "flake8": "flake8"}
    commands |= {"ruff-format": "ruff format --check", "black": "black --check ."}
    for source in map(table, as_list(_yaml(project, ".pre-commit-config.yaml").get("repos", []))):
        for hook in map(table, as_list(source.get("hooks", []))):
            if (command := commands.get(str(hook.get("id")))) and "files" not in hook:
                yield CiStep(command.split(), {}, step.source, str(source.get("rev")))


def _filled(text: str, variable: str, values: Mapping[str, Any]) -> str:
    def value(found: re.Match[str]) -> str:
        return str(values.get(found[1] or found[2], found[0]))

    return re.sub(variable, value, text)


def _yaml(project: Project, path: str) -> dict[str, Any]:
    """A file of CI's that cannot be read gives no command."""
    try:
        return table(Document(path, project.text(path)).value)
    except ConfigError:
        return {}
