import subprocess
import sys

import pytest

from crewgate import AgentBuilder, BuilderValidationError, CrewBuilder, CrewFactory, CrewTaskBuilder
from crewgate.base.errors import ConfigError

CONFIG = {
    "goal": "Ship",
    "agents": {"a": {"role": "Writer", "goal": "Write", "tools": ["grep", "scraper"]}},
    "tasks": {"t": {"description": "Write it", "expected_output": "Text", "agent": "a"}},
}


def agent():
    return AgentBuilder().role("Writer").goal("Write")


def task():
    return CrewTaskBuilder().description("Write it").expected_output("Text").agent("a")


def test_importing_crewgate_loads_nothing_else():
    code = "import sys, crewgate; print([m for m in sys.modules if 'crewgate.' in m])"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (AgentBuilder(), "AgentBuilder: role: Field required; goal: Field required"),
        (CrewTaskBuilder().description("Write it"), "expectedOutput: Field required"),
        (task().priority("hihg"), "did you mean 'high'"),
        (agent().llm(temprature=1), "did you mean 'temperature'"),
        (CrewBuilder().goal("Ship"), "at least one agent"),
        (CrewBuilder().goal("Ship").agent("a", agent()).task("t", task().depends_on("t")), "cycle"),
    ],
)
def test_a_builder_names_what_is_missing_or_wrong(builder, message):
    with pytest.raises(BuilderValidationError, match=message):
        builder.build()


def test_a_built_crew_survives_being_saved(tmp_path):
    schema = {"type": "array", "minItems": 1}
    writer = agent().tools("grep").tool_policy(deny=["glob"]).system_template("{prompt}\nNo: jokes")
    built = (
        CrewBuilder()
        .goal("no")
        .process("graph")
        .graph_config(max_retry_cycles=1)
        .llm("tiny", thinking=False, response_schema={"schema": schema})
        .agent("a", writer.guardrails("strict", rules=["1.10"]).allow_delegation(False))
        .task("t", task().priority("high").output_schema(schema).circuit_breaker("default"))
        .build()
    )

    CrewFactory().save(built, tmp_path / "saved.yaml")

    loaded = CrewFactory().create_from_file(tmp_path / "saved.yaml")
    assert loaded.model_dump() == built.model_dump()
    assert "outputSchema:" in (tmp_path / "saved.yaml").read_text()


def test_an_unknown_tool_is_skipped_in_the_library_unless_it_is_strict(caplog):
    assert CrewFactory().create_from_config(CONFIG).agents["a"].tools == ["grep"]
    assert "unknown tool 'scraper' is skipped" in caplog.text
    with pytest.raises(ConfigError, match=r"agents.a.tools.1: .*unknown tool\(s\): scraper"):
        CrewFactory(strict_tools=True).create_from_config(CONFIG)


def test_a_missing_file_or_folder_is_not_found(tmp_path):
    for create in (CrewFactory().create_from_file, CrewFactory().create_from_directory):
        with pytest.raises(FileNotFoundError, match="absent"):
            create(tmp_path / "absent")
