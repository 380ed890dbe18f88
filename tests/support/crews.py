"""A repository with a crew and a story, and a scripted model to run them on."""

import json
import os
import sys
from dataclasses import replace
from unittest import mock

import yaml

from crewgate.crews import find_crew, load_story
from crewgate.llm.model import Connection
from crewgate.orchestrator.library import LoggedProgress
from crewgate.orchestrator.limits.budget import parse_limit
from crewgate.orchestrator.run import run_story
from crewgate.orchestrator.state.config import configure_run
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from support.scripted_ollama import file_reply

STORY = "stories/US-12.md"
PYTHON = sys.executable
CACHE = file_reply("src/storage/cache.py", "SIZE = 8")
LIMITS = file_reply("src/api/limits.py", "LIMIT = 3")


def crew(process="parallel", **tasks):
    """Each task is its agent, or its agent and then its dependencies."""
    tasks = {name: [of] if isinstance(of, str) else of for name, of in tasks.items()}
    agents = {of[0]: {"role": "Engineer", "goal": "Deliver"} for of in tasks.values()}
    details = {
        name: {
            "agent": agent,
            "dependencies": needs,
            "description": f"Do {name}",
            "expectedOutput": "Files",
        }
        for name, (agent, *needs) in tasks.items()
    }
    document = {"goal": "Deliver", "process": process, "agents": agents, "tasks": details}
    return yaml.safe_dump(document, sort_keys=False)


def amended(crew_text, **changes):
    """The crew with more keys. Mappings are merged, and None removes a key."""

    def merged(old, new):
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        both = {**old, **{key: merged(old.get(key), value) for key, value in new.items()}}
        return {key: value for key, value in both.items() if value is not None}

    return yaml.safe_dump(merged(yaml.safe_load(crew_text), changes), sort_keys=False)


class Project:
    def __init__(self, repo, ollama):
        self.repo = repo
        self.ollama = ollama
        self.git = repo.git
        self.script = ollama.script
        self.script_form = ollama.script_form
        self.said = []
        self.settings = {}  # of every policy that is set up

    def set_up(self, crew_text, files=None, **settings):
        settings = self.settings | settings
        policy = {"contracts/pmo.yaml": json.dumps({"pmo": settings})} if settings else {}
        story = {STORY: "# Cache the keys\n\nKeep recent keys in memory.\n"}
        self.repo.commit({"crews/team.yaml": crew_text, **story, **policy, **(files or {})})

    @property
    def environment(self):
        return {**os.environ, "OLLAMA_HOST": self.ollama.host}

    def run(self, *flags, form="json"):
        arguments = ("run", "--story", STORY, "--format", form, *flags)
        return self.repo.crewgate(*arguments, env=self.environment)

    def deliver(self, crew_name=None, jobs=2, base=None, budget=None, **options):
        """The run's verdict, in this process: much quicker than `run`."""
        progress, folder = LoggedProgress(), self.repo.folder
        progress.say = progress.warn = warn = self.said.append
        with Repository(folder) as repository, mock.patch.dict(os.environ, self.environment):
            story = load_story(folder / STORY, folder, warn)
            team = find_crew(WorkTreeSnapshot(repository), crew_name, warn)
            connection = Connection(jobs=jobs)
            config = configure_run(story, team, {}, warn, connection=connection, **options)
            config = replace(config, base=base, budget=budget and parse_limit(budget))
            return run_story(repository, config, progress).verdict

    def start(self, *flags, **options):
        arguments = ("run", "--story", STORY, "--format", "json", *flags)
        return self.repo.start(*arguments, env=self.environment, **options)

    def resolve(self, choice, reason="Agreed in review"):
        return self.repo.crewgate(
            "resolve", "US-12", choice, "--reason", reason, "--format", "json"
        )

    def delivered(self, path):
        return self.git("show", f"synthesis/US-12:{path}")

    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split("\n")

    def verdicts(self):
        paths = self.git("ls-tree", "-r", "--name-only", "pmo/verdicts").split("\n")
        documents = (yaml.safe_load(self.git("show", f"pmo/verdicts:{path}")) for path in paths)
        return [document for document in documents if "pmo_verdict" in document]

    def history(self):
        return [(each["gate"], each["pmo_verdict"]["status"]) for each in self.verdicts()]

    def prompts(self, agent, form=None):
        """Those of its tasks, or else those that ask it to fill in `form`."""
        return [each.prompt for each in self.ollama.requests_of(agent) if each.form == form]
