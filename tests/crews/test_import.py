from crewgate import CrewFactory

CREWAI = {
    "config/agents.yaml": """
        researcher:
          role: >
            {topic} Researcher
          goal: Find facts
          llm: openai/gpt-4o
          max_execution_time: 60
        writer: {role: Writer, goal: Write, llm: ollama/llama3.2, max_iter: 4}
    """,
    "config/tasks.yaml": """
        research: {description: "Study {topic}", expected_output: Notes}
        report:
          description: Write it up
          expected_output: A report
          agent: writer
          context: [research]
          output_file: output/report.md
    """,
}


def test_a_crewai_folder_becomes_a_crew_and_nothing_is_dropped_in_silence(repo):
    repo.write(CREWAI)

    result = repo.crewgate("import", "config", "study")

    for words in (
        "agents.yaml:5: openai/gpt-4o",
        "agents.yaml:6: 'max_execution_time'",
        "goes to researcher",
    ):
        assert words in result.err
    crew = CrewFactory().create_from_directory(repo.folder / "crews/study")
    assert (crew.agents["researcher"].role, crew.agents["researcher"].llm.model) == (
        "{topic} Researcher",
        None,
    )
    assert (crew.agents["writer"].llm.model, crew.agents["writer"].max_iter) == ("llama3.2", 4)
    assert crew.tasks["report"].dependencies == ["research"]
    assert crew.tasks["report"].deliverable.path == "output/report.md"
    assert "report: writer, after research" in repo.crewgate("validate", "crews/study").out
    repo.crewgate("import", "config", "study").assert_refused("crews/study already exists")


def test_a_faulty_folder_writes_nothing(repo):
    repo.write(
        {**CREWAI, "config/tasks.yaml": "a: {description: A, expected_output: B, context: [b]}"}
    )

    repo.crewgate("import", "config", "study").assert_refused(
        "config/tasks.yaml:1", "unknown task 'b'"
    )
    assert not (repo.folder / "crews").exists()
