"""What a RUN line may run: the policy's checks and the story's acceptance commands, narrowed."""

import re
import shlex
from collections.abc import Collection, Mapping

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.assignment import Assignment
from crewgate.base.text import one_line
from crewgate.llm.model import Model

_RUNS_TESTS = re.compile(r"test|spec|unit|jest|mocha|tox|nox", re.IGNORECASE)
_TEST_NAME = re.compile(r"\w[\w.\[\]-]*")
_TAKES_NO_ARGUMENTS = re.compile(r"[|;#<>`\n]|\$\(|[&)}\\]\s*$")
_NAME_OPTIONS = {  # by test runner: the option that selects tests, and the separator between names
    "pytest": ("-k", " or "),
    "jest": ("-t", "|"),
    "vitest": ("-t", "|"),
    "mocha": ("-g", "|"),
    "go test": ("-run", "|"),
}
_TAKE_A_PATH = ("-c", "-r", "-s", "--config", "--cov", "--ignore", "--require", "--rootdir")
# Words that select no test, and are ignored.
_HABITS = ("python", "python3", "-m", "pytest", "-q", "-v", "-x", "all")


def commands_of(job: Assignment) -> dict[str, str]:
    """The commands that this agent may run, by name."""
    if job.resources.shell is None or not job.resources.permits("shell_command"):
        return {}
    acceptance = {f"acceptance-{n}": each for n, each in enumerate(job.acceptance, 1)}
    commands = {**job.policy.settings.checks, **acceptance}
    return {name: each for name, each in commands.items() if not job.resources.is_sealed(each)}


def has_shell(job: Assignment, model: Model) -> bool:
    """Whether a RUN line may hold any command."""
    resources = job.resources
    return resources.is_confined and resources.permits("shell_command") and not model.is_small


def commands_for(request: str, commands: Mapping[str, str], files: Collection[str]) -> list[str]:
    """The commands for a RUN line. Its words become quoted paths or test names. Raises Refused."""
    if not commands:
        raise Refused("You can run no command here.")
    if request in commands.values():
        return [request]
    try:
        words = shlex.split(request)
    except ValueError:
        raise Refused("A quote in the RUN line is never closed.") from None
    tests = [each for name, each in commands.items() if _RUNS_TESTS.search(f"{name} {each}")]
    tests += [each for name, each in commands.items() if name.startswith("acceptance-")]
    chosen = [commands[words.pop(0)]] if words and words[0] in commands else tests
    chosen = list(dict.fromkeys(chosen or commands.values()))
    own = [word for word in chosen[0].split() if not _is_test_path(word, files)]
    words = [word for word in words if word not in (*_HABITS, "-k", *own)]
    return [_narrowed(chosen[0], words, files)] if words else chosen


def _narrowed(command: str, words: list[str], files: Collection[str]) -> str:
    paths = [word for word in words if _is_test_path(word, files)]
    names = [word for word in words if word not in paths]
    if wrong := next((name for name in names if not _TEST_NAME.fullmatch(name)), None):
        raise Refused(f"RUN takes paths and names of tests, and '{one_line(wrong, 80)}' is none.")
    option = next((each for runner, each in _NAME_OPTIONS.items() if runner in command), None)
    if _TAKES_NO_ARGUMENTS.search(command) or (names and option is None):
        raise Refused(f"`{command}` cannot be narrowed in that way. Write RUN: alone.")
    if paths:  # the tests that the command ends with would run too
        while _is_test_path(command.rpartition(" ")[2], files) and _is_suite(command, files):
            command = command.rpartition(" ")[0]
    arguments = [*paths, *([option[0], option[1].join(names)] if names and option else [])]
    separator = " --" if re.search(r"\bnpm (?:run|test)\b(?!.* -- )", command) else ""
    return f"{command}{separator} {shlex.join(arguments)}"


def _is_suite(command: str, files: Collection[str]) -> bool:
    """Whether the last word says which tests to run, and is no script or option's value."""
    *before, last = command.split()
    is_script = last in files and not any(runner in command for runner in _NAME_OPTIONS)
    return bool(before) and not is_script and before[-1] not in _TAKE_A_PATH


def _is_test_path(word: str, files: Collection[str]) -> bool:
    path, *names = word.removeprefix("./").split("::")
    folder = f"{path.rstrip('/')}/"
    exists = path in files or any(file.startswith(folder) for file in files)
    return exists and path[:1] not in "-@+" and all(map(_TEST_NAME.fullmatch, names))
