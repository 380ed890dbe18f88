from pathlib import Path

import pytest
import yaml

from crewgate.base.errors import ConfigError
from crewgate.crews import find_crew, load_crew_file
from crewgate.crews.layouts import MixedLayoutError
from crewgate.crews.loader import crew_paths
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from support.changes import Tree
from support.crews import amended, crew

AGENT = "role: Writer\ngoal: Write\nmax_iter: 3\n"
TASK = "description: Write it\nexpectedOutput: Text\nagent: writer\n"
AGENTS = yaml.safe_dump({"writer": yaml.safe_load(AGENT)})
TASKS = yaml.safe_dump({"draft": yaml.safe_load(TASK)})
WHOLE = yaml.safe_dump(
    {"goal": "Ship", "agents": yaml.safe_load(AGENTS), "tasks": yaml.safe_load(TASKS)}
)
FLAT = {"crew.yaml": "goal: Ship", "agents.yaml": AGENTS, "tasks.yaml": TASKS}
NESTED = {"config.yaml": "goal: Ship", "agents/writer.yaml": AGENT, "tasks/draft.yml": TASK}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads the folder `team` with these files."""
    monkeypatch.chdir(tmp_path)

    def loaded(files, warn=pytest.fail):
        for name, text in files.items():
            if text is not None:
                Path("team", name).parent.mkdir(parents=True, exist_ok=True)
                Path("team", name).write_text(text)
        return load_crew_file(Path("team"), warn)

    return loaded


def test_every_layout_gives_the_same_crew_from_a_commit_and_from_disk(repo):
    folders = {"flat": FLAT, "nested": NESTED, "lone": {"config.yaml": WHOLE}}
    files = {
        f"crews/{name}/{path}": text
        for name, each in folders.items()
        for path, text in each.items()
    }
    head = repo.commit(
        {**files, "crews/one.yaml": WHOLE, "crews/notes/a.yaml": "", "crews/README.md": ""}
    )

    with Repository(repo.folder) as repository:
        tree = CommitSnapshot(repository, head)
        paths = crew_paths(tree)
        found = [find_crew(tree, Path(path).stem, pytest.fail) for path in paths]

    assert [each.name for each in found] == ["flat", "lone", "nested", "one"]
    assert found == [load_crew_file(repo.folder / path, pytest.fail) for path in paths]
    assert len({each.model_dump_json(exclude={"name"}) for each in found}) == 1
    assert found[0].agents["writer"].max_iter == 3


def test_config_prevails_over_crew(load):
    warnings = []

    assert load({**NESTED, "crew.yaml": "goal: Other"}, warnings.append).goal == "Ship"
    assert "team/crew.yaml: this file has no effect" in warnings[0]


@pytest.mark.parametrize(
    ("files", "error", "message"),
    [
        (
            {**FLAT, "crew.yaml": None},
            FileNotFoundError,
            "no config.yaml or crew.yaml.*crewgate import",
        ),
        ({**NESTED, "config.yaml": None}, FileNotFoundError, "no config.yaml or crew.yaml"),
        ({**FLAT, "tasks.yaml": None}, FileNotFoundError, "team/tasks.yaml: the crew needs"),
        (
            {**NESTED, "agents.yaml": AGENTS},
            MixedLayoutError,
            "team/agents.yaml: the folder agents/",
        ),
        (
            {**NESTED, "config.yaml": WHOLE},
            MixedLayoutError,
            "team/config.yaml:1: 'agents' is here",
        ),
        ({**NESTED, "tasks/draft.yml": None}, ConfigError, "at least one task"),
        ({**NESTED, "tasks/draft.yaml": TASK}, ConfigError, "has the same name"),
        (
            {**NESTED, "agents/writer.yaml": AGENT + "maxRmp: 3"},
            ConfigError,
            "writer.yaml:4: unknown key 'maxRmp'; did you mean 'maxRpm'",
        ),
        (
            {**FLAT, "tasks.yaml": TASKS.replace("writer", "writr")},
            ConfigError,
            "tasks.yaml:2: unknown agent",
        ),
        (
            {**FLAT, "crew.yaml": "goal: &g Ship", "agents.yaml": "a: *g"},
            ConfigError,
            "agents.yaml:1: broken YAML",
        ),
    ],
)
def test_a_faulty_layout_is_named(load, files, error, message):
    with pytest.raises(error, match=message):
        load(files)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"process": "hierarchic"}, "did you mean 'hierarchical'"),
        ({"process": "hierarchical"}, "needs `managerAgent`"),
        ({"managerAgent": "boss"}, "unknown agent 'boss'"),
        ({"circuitBreaker": {"maxRetries": -1}}, "greater than or equal to 0"),
        ({"llm": {"responseFormat": "json_schema"}}, "needs a `responseSchema`"),
        (
            {"agents": {"a": {"tools": ["grep", "scraper"]}}},
            r"unknown tool\(s\): scraper. Available tools: .*grep",
        ),
        ({"agents": {"a": {"promptTemplate": "Hello"}}}, "needs {prompt}"),
        ({"tasks": {"t": {"context": ["t"]}}}, "under `dependencies`"),
        ({"tasks": {"t": {"outputSchema": {"type": "thing"}}}}, "no JSON Schema"),
        ({"tasks": {"t": {"deliverable": {"path": "../x.md"}}}}, "holds no '..'"),
        ({"tasks": {"t": {"deliverable": {"schemaPath": "s.json"}}}}, "no file team/s.json"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line(load, changes, message):
    with pytest.raises(ConfigError, match=rf"^team/crew.yaml:\d+: .*{message}"):
        load({"crew.yaml": amended(crew(t="a"), **changes)})


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"links": [{"to": "other"}]}, "links"),
        ({"manager_agent": "a"}, "manager_agent"),
        ({"graphConfig": {"maxRetryCycles": 1}}, "graphConfig"),
        ({"llm": {"cache": {"system": True}}}, "cache"),
        ({"agents": {"a": {"allowDelegation": True}}}, "allowDelegation"),
        ({"agents": {"a": {"guardrails": {"toolRules": {"grep": ["No"]}}}}}, "grep"),
        ({"agents": {"a": {"toolPolicy": {"deny": ["grpe"]}}}}, "toolPolicy"),
        ({"tasks": {"t": {"asyncExecution": True}}}, "asyncExecution"),
        ({"tasks": {"t": {"deliverable": {"source": "none", "path": "a.md"}}}}, "path"),
    ],
)
def test_a_key_with_no_effect_says_so_at_its_line(load, changes, key):
    text, warnings = amended(crew(t="a"), **changes), []

    load({"crew.yaml": text}, warnings.append)

    line = text[: text.index(f"{key}:")].count("\n") + 1
    assert [(each.split(": ")[0], "no effect" in each) for each in warnings] == [
        (f"team/crew.yaml:{line}", True)
    ]


def test_a_schema_in_yaml_keeps_its_numbers_and_booleans(load):
    schema = {"type": "array", "minItems": 2, "uniqueItems": True, "items": {"enum": [1, "1"]}}
    task = TASK + yaml.safe_dump({"outputSchema": schema})

    assert load({**NESTED, "tasks/draft.yml": task}).tasks["draft"].output_schema == schema


def test_a_suffix_in_capitals_is_read_and_macos_files_are_not():
    team = crew(build="backend")
    tree = Tree({"crews/team.YAML": team, "crews/._team.YAML": b"\0\5\26\7"}, {})

    assert crew_paths(tree) == ["crews/team.YAML"]
    assert list(find_crew(tree, "team", print).tasks) == ["build"]
