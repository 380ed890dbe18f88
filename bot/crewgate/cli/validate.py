"""`crewgate validate`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import msgspec

from crewgate.analysis.files.source import folders_above
from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.base.text import counted, one_line
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.cli.output import say, show, table
from crewgate.contracts.advice import doubts, doubts_on_settings, suggested_check
from crewgate.contracts.checks import PolicyCheck
from crewgate.contracts.globs import Globs
from crewgate.contracts.loader import load_module, load_policy
from crewgate.contracts.models import ChangeRule, PolicyFile, Settings
from crewgate.contracts.policy import Module, Policy, Rule
from crewgate.contracts.unread import unread_files
from crewgate.crews import Crew, load_crew_file, load_story
from crewgate.crews.checking import sent_off_the_machine
from crewgate.crews.files import TreeFiles
from crewgate.crews.loader import crew_paths, is_crew_folder, read_crew
from crewgate.crews.owners import owners_out_of_reach
from crewgate.crews.python_agents import faults_in_source
from crewgate.gate.examples import failed_examples
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.prose.sentences import outdated_sources


def add_to(parent: Parser) -> None:
    parser = parent.command("validate", command)
    path = "A contract, crew or story, or a repository. Default: this one."
    parser.argument("path", path, nargs="?", type=Path)
    parser.formats(Format.TEXT)
    parser.flag("--import-agents", "Also import Python agents' files, which runs their code.")


def command(path: Path | None, form: Format, import_agents: bool) -> None:
    """Check contracts and crews as they are on disk, and show what each rule is bound to."""
    if path and not path.exists():
        raise CrewgateError(f"{path} does not exist")
    is_repository = path and path.is_dir() and not is_crew_folder(path)
    with Repository(path.resolve() if path and is_repository else Path.cwd()) as repository:
        survey = Survey(WorkTreeSnapshot(repository), import_agents)
        if path and not is_repository:
            with survey.noting_faults():
                survey.add_file(path, repository.folder)
        else:
            survey.add_repository()
    for warning in survey.warnings:
        say(f"warning: {warning}")
    if survey.faults:
        raise CrewgateError("\n".join(survey.faults))
    show(survey.document, _describe(survey.document), form)


class Survey:
    def __init__(self, tree: WorkTreeSnapshot, imports_agents: bool = False) -> None:
        self._tree = tree
        self._imports_agents = imports_agents
        self._policy = Policy()
        self.faults: list[str] = []
        self.warnings: list[str] = []
        self.document: dict[str, Any] = {"modules": [], "crews": [], "stories": []}

    def add_repository(self) -> None:
        with self.noting_faults():
            self._policy = policy = load_policy(self._tree)
            policy.require_single_owners(self._tree.files())
            self._add_settings(policy.settings)
            folders = {folder for path in self._tree.files() for folder in folders_above(path)}
            for path, cause, remedy in unread_files(self._tree, folders):
                self.warnings.append(f"{path} is not read, as {cause}: {remedy}")
            for module in policy.modules:
                self._add_module(module)
            self.warnings.extend(outdated_sources(policy, self._tree))
            if not policy.modules:
                self.warnings.append("there is no contract yet: `crewgate init` drafts some")
        for path in crew_paths(self._tree):
            with self.noting_faults():
                self._add_crew(read_crew(self._tree, path, self.warnings.append))

    def add_file(self, file: Path, root: Path) -> None:
        if file.is_dir():
            self._add_crew(load_crew_file(file, self.warnings.append))
            return
        if file.suffix.lower() in (".md", ".markdown", ".txt"):
            story = load_story(file, root, self.warnings.append)
            keys = ("id", "title", "crew", "inputs", "acceptance")
            narrowed = {"paths": list(Globs(story.paths).patterns)} if story.paths else {}
            self.document["stories"].append({key: getattr(story, key) for key in keys} | narrowed)
            return
        document = Document(str(file), file.read_bytes())
        top = document.value if isinstance(document.value, dict) else {}
        if "pmo" in top or file.stem == "pmo":
            self._add_settings(document.validate(PolicyFile).pmo)
        elif "code_contract" in top or "contracts" in file.parts:
            self._add_module(load_module(document, self._tree))
        else:
            self._add_crew(load_crew_file(file, self.warnings.append))

    def _add_settings(self, settings: Settings) -> None:
        self.warnings.extend(doubts_on_settings(settings, self._tree))
        checks = {name: check.as_written() for name, check in settings.checks_.items()}
        self.document["pmo"] = msgspec.to_builtins(settings) | {"checks": checks}

    def _add_module(self, module: Module) -> None:
        self.warnings.extend(doubts(module, self._tree))
        rules = sorted((*module.rules, *module.rules_off), key=lambda rule: rule.line)
        for rule in rules:
            for problem in failed_examples(module, rule, self._tree):
                self.faults.append(f"{module.file}:{rule.line}: {problem}")
        self.document["modules"].append(
            {
                "module": module.name,
                "file": module.file,
                "owner": module.owner,
                "paths": list(module.paths.patterns),
                "interfaces": list(module.interfaces),
                "rules": [_binding(rule) for rule in rules],
            }
        )

    def _add_crew(self, crew: Crew) -> None:
        self.warnings += [f"in the crew {crew.name}, {each}" for each in sent_off_the_machine(crew)]
        self.warnings += owners_out_of_reach(crew, self._policy)
        for name, agent in crew.agents.items():
            if agent.python_class:
                skills = [task.skill for task in crew.tasks.values() if task.agent == name]
                check = self._import_class if self._imports_agents else self._read_class
                path, _, class_name = agent.python_class.rpartition(":")
                for fault in check(path, class_name, skills):
                    self.faults.append(f"{fault} (the agent {name} of the crew {crew.name})")
        self.document["crews"].append(crew.model_dump(mode="json", exclude_none=True))

    def _read_class(self, path: str, name: str, skills: list[str | None]) -> Iterator[str]:
        self.warnings.append(f"{path} was read, not run: --import-agents checks {name} in full")
        return faults_in_source(path, TreeFiles(self._tree).read(path), name, skills)

    def _import_class(self, path: str, name: str, skills: list[str | None]) -> Iterator[str]:
        # The SDK would add a third to every other validation's start.
        from crewgate.agents.sdk.errors import AgentConfigError
        from crewgate.agents.sdk.loader import load_agent
        from crewgate.agents.sdk.skills import skill_for

        try:
            with redirect_stdout(sys.stderr):
                manifest = load_agent(TreeFiles(self._tree).read, path, name).manifest
            for skill in skills:
                skill_for(manifest, skill)
        except AgentConfigError as fault:
            yield str(fault)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as fault:
            self.faults += map(str, (fault, *fault.others))


def _binding(rule: Rule) -> dict[str, Any]:
    binding: dict[str, Any] = {"id": rule.id, "line": rule.line, "text": rule.text, "check": None}
    if rule.check is None:
        return binding | {"suggestion": suggested_check(rule)}
    return binding | {
        "check": msgspec.to_builtins(rule.check),
        "bound_to": rule.check.describe(),
        "except": list(rule.excepted.patterns),
        "paths": list(rule.paths.patterns) if rule.paths else [],
        "tests": rule.tests,
        "status": rule.status.value if rule.is_on else "OFF",
        "examples": len(rule.refuses) + len(rule.allows),
    }


def _check_row(row: tuple[str, Any]) -> tuple[str, str]:
    name, written = row
    check = msgspec.convert(PolicyCheck.spelled_out(written), PolicyCheck)
    what = f"the forge's status {check.status}" if check.status else check.command
    return name, f"{what} (for {', '.join(check.paths)})" if check.paths else what


def _where(rule: dict[str, Any]) -> str:
    words = [rule["bound_to"]]
    words += [f"in {', '.join(rule['paths'])}"] if rule["paths"] else []
    words += [f"except in {', '.join(rule['except'])}"] if rule["except"] else []
    words += {"exclude": ["outside tests"], "only": ["in tests"]}.get(rule["tests"], [])
    return ", ".join(words)


def _describe(document: dict[str, Any]) -> Iterator[str]:
    if settings := document.get("pmo"):
        yield f"Policy: {settings['mode']}, with {counted(len(settings['checks']), 'check')}"
        commands = [("set-up", settings["setup"]), *map(_check_row, settings["checks"].items())]
        yield from table([(name, one_line(run)) for name, run in commands if run], indent="  ")
        if extends := settings["extends"]:
            yield f"  extends {one_line(extends['url'])} at {extends['commit']}"
        for rule in msgspec.convert(settings["changes"], list[ChangeRule]):
            yield f"  {one_line(rule.describe())} ({rule.status})"
    for module in document["modules"]:
        owner = f"owned by {module['owner']}" if module["owner"] else "with no owner"
        yield f"Module {module['module']}, {owner}: {', '.join(module['paths'])}"
        if module["interfaces"]:
            yield f"  interfaces: {', '.join(module['interfaces'])}"
        for rule in module["rules"]:
            yield f"  {rule['id']}  {one_line(rule['text'])}"
            if rule["check"] is None:
                yield f"    unchecked; try `check: {rule['suggestion']}`, or `{{human: true}}`"
            else:
                yield f"    bound to {one_line(_where(rule))} ({rule['status']})"
    for crew in document["crews"]:
        yield f"Crew {crew['name']}, {crew['process']}:"
        for name, task in crew["tasks"].items():
            after = f", after {', '.join(task['dependencies'])}" if task["dependencies"] else ""
            yield f"  {name}: {task.get('agent', 'assigned at run time')}{after}"
    for story in document["stories"]:
        yield f"Story {story['id']}: {story['title']}"
        yield from (f"  acceptance: {one_line(command)}" for command in story["acceptance"])
        yield from (f"  only in: {one_line(pattern)}" for pattern in story.get("paths", ()))
    yield "Valid."
