"""Rules that are drafted from AGENTS.md and the like."""

import pytest
import yaml

from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.prose.phrasings import _idioms
from crewgate.starter.prose.sentences import read_sentences
from crewgate.starter.prose.trial import problems_of
from support.quick_repos import QuickRepo
from support.scripted_openai import ScriptedOpenAi, says

DRAFT = "contracts/written-rules.yaml"
SOURCE = {
    "src/app.py": "x = 1\n",
    "web/app.ts": "export const x = 1;\n",
    "core/lib.rs": "fn f() {}\n",
    "gen/api.py": "x = 1\n",
    "tests/test_app.py": "x = 1\n",
}


@pytest.fixture
def repo(tmp_path):
    repo = QuickRepo(tmp_path / "repo")
    repo.commit(SOURCE)
    return repo


def drafted(repo, *arguments):
    return repo.ask("rules", *arguments).document["drafted"]


def refused(repo, files, message="chore: work"):
    repo.git("switch", "-qC", "work", "main")
    repo.commit(files, message=message)
    found = repo.ask("judge", "--base", "main", "--agent", "claude").findings
    return [each["status"] for each in found if each["rule"].startswith("R-")]


LONG_FUNCTION = "def f():\n" + "    g()\n" * 20


@pytest.mark.parametrize(
    ("sentence", "path", "bad", "honest"),
    [
        ("**Never** use `any`; use `unknown`.", "web/b.ts", "let a: any;", "let many = 'any';"),
        ("Use `log.info()` instead of `os.write()`.", "src/b.py", "os.write(a)", "# os.write(a)"),
        ("No console.log or `debugger`.", "web/b.ts", "console.log(1);", "console.logs;"),
        ("Do not import `requests` in `src/`.", "src/b.py", "import requests", "requests = 1"),
        ("Don't use `ws`.", "web/b.ts", "import a from 'ws';", "ws.send('ws');"),
        ("Avoid `# noqa` comments.", "src/b.py", "a = 1  # noqa", "noqa = 1"),
        ("Never:\n- relative imports", "src/b.py", "from . import a", "from a import b"),
        ("Functions stay under 20 lines.", "src/b.py", LONG_FUNCTION, "f()\n" * 30),
        ("Use snake_case for function names.", "src/b.py", "def aB(): ...", "def a_b(): ..."),
        (
            "No `unwrap()` outside tests.",
            "core/b.rs",
            "fn f() { a.unwrap(); }",
            "#[cfg(test)]\nmod tests { fn f() { a.unwrap(); } }",
        ),
    ],
)
def test_a_known_phrasing_becomes_a_rule(repo, sentence, path, bad, honest):
    repo.write({"AGENTS.md": f"# Style\n\n{sentence}\n"})
    assert drafted(repo)
    repo.commit({})

    assert refused(repo, {path: bad}) == ["NON_CONFORME"]
    assert refused(repo, {path: honest}) == []


def test_rules_on_files_and_commits(repo):
    orders = "- Never edit `gen/` by hand.\n- Use Conventional Commits: `a`\n- Files: kebab-case\n"
    repo.write({"CLAUDE.md": orders})
    assert {each["source"] for each in drafted(repo)} == {f"CLAUDE.md:{n}" for n in (1, 2, 3)}
    repo.commit({})

    assert refused(repo, {"gen/api.py": "x = 2\n"}) == ["ESCALADE"]
    assert refused(repo, {"web/a-b.ts": "1;"}, "Work") == ["NON_CONFORME"]
    assert refused(repo, {"web/aB.ts": "1;"}) == ["NON_CONFORME"]
    assert refused(repo, {"web/a-b.ts": "1;"}) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Never use `useEffect` to fetch data.",
        "Route handlers must not use `os.write()`.",
        "When you write a parser, never use `re.match()`.",
        "Do not expose versions on `Settings` or `Options`.",
        "Use `app.json`, not `.toml`.",
        "Never run `git push --force`.",
        "Do not use `os.write()` (except in the logger).",
        "```\nNever use `any`.\n```",
        "<!-- Never use `any`. -->",
    ],
)
def test_a_sentence_that_is_only_partly_understood_gives_no_rule(repo, sentence):
    repo.write({"AGENTS.md": sentence})

    assert drafted(repo) == []


def test_every_idiom_passes_its_own_examples(repo):
    with Repository(repo.folder) as repository:
        tree = WorkTreeSnapshot(repository)
        for idiom in _idioms():
            suffix = idiom.get("kinds", "").replace("code", "py").replace("main", "ts").split()[:1]
            entry = {key: idiom[key] for key in ("check", "refuses", "allows")}
            paths = {"paths": [f"a.{each}" for each in suffix]}

            assert problems_of({"text": "A", **entry, **paths}, tree) == [], idiom


@pytest.mark.parametrize(
    ("path", "front", "scope"),
    [
        ("web/AGENTS.md", "", ("web/**",)),
        (".github/copilot-instructions.md", "", ()),
        ("a/.cursor/rules/b.mdc", "globs: *.{ts,js},c/**", ("a/**/*.ts", "a/**/*.js", "a/c/**")),
        (".cursor/rules/b.mdc", "globs: c/**\nalwaysApply: true", ()),
        (".github/instructions/b.instructions.md", 'applyTo: "src/**"', ("src/**",)),
        (".claude/rules/b.md", "paths:\n  - 'src/**'", ("src/**",)),
    ],
)
def test_a_file_speaks_for_its_own_paths(path, front, scope):
    text = f"---\r\n{front}\n---\r\nOne that is\r\nwrapped. Two.\r\n"
    one, two = read_sentences(path, text)

    assert (one.text, one.scope, two.line) == ("One that is wrapped.", scope, text.count("\n"))


def test_an_order_keeps_the_block_that_it_introduces():
    order, lead, _ = read_sentences("AGENTS.md", "Always add:\n\n```\nA: b\n```\nAlways:\n- Smile")

    assert (order.is_directive, order.code, lead.is_directive) == (True, "```\nA: b\n```", False)


def test_init_says_what_each_would_have_stopped_and_switches_off_the_noisy(repo):
    for number in range(3):
        repo.commit({f"src/m{number}.py": f"print({number})\n"})
    repo.commit({"web/b.ts": "let a: any;\n"})
    repo.commit({"AGENTS.md": "- No `print()`.\n- Never use `any` types.\n- Always be brief.\n"})

    out = repo.crewgate("init", "--gate").out
    rules = yaml.safe_load((repo.folder / DRAFT).read_text())["code_contract"]["invariants"]

    assert "2 of your 3 written rules can be enforced" in out
    assert "would have refused 3 of 5, so it is off" in out
    assert [each.get("status") for each in rules] == ["OFF", None, None]
    assert drafted(repo) == []


@pytest.mark.parametrize("order", ["Prefer `a.b` over `c.dd`", "Use `a.b`, not `c.dd` for dates"])
def test_a_preference_or_a_purpose_only_gives_a_reserve(repo, order):
    repo.write({"AGENTS.md": order})

    assert [rule["status"] for rule in drafted(repo)] == ["RESERVE"]


def test_what_is_said_twice_is_one_rule(repo):
    repo.write({"AGENTS.md": "- Never use `eval()`.\r- Avoid `eval()`.\r"})

    assert [len(drafted(repo)), len(drafted(repo))] == [1, 0]


def test_validate_says_when_a_sentence_has_changed_but_not_when_it_has_moved(repo):
    repo.write({"AGENTS.md": "Never use `eval()`.\n"})
    drafted(repo)

    repo.write({"AGENTS.md": "# Rules\n\n- Be brief. **Never** use\n  `eval()`.\n"})
    assert "no longer" not in repo.crewgate("validate").err
    repo.write({"AGENTS.md": "Never use `eval()` on input.\n"})
    assert "AGENTS.md no longer says what R-01 enforces" in repo.crewgate("validate").err


def test_a_model_only_proposes_and_is_told_what_failed(repo, monkeypatch):
    repo.write({"AGENTS.md": "- Keep money exact.\n- Always pass the checks.\n- Keep calm.\n"})
    money = "1:\n- {check: {regex: '%s'}, paths: src, refuses: float(a), allows: floats}\n"
    command = "2:\n- {check: {command: touch ran}}\n"
    with ScriptedOpenAi() as server:
        server.pages["/v1/models"] = {"data": [{"id": "coder", "max_model_len": 100_000}]}
        server.replies += [
            says(f"```yaml\n{money % 'float'}{command}3: none\n```"),
            says(money % r"float\(" + command),
        ]
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        [rule] = drafted(repo, "--model", "openai:coder")

    assert (rule["check"], rule["source"]) == ({"regex": r"float\("}, "AGENTS.md:1")
    assert "refuses example 1 of 'allows'" in server.bodies[1]["messages"][-1]["content"]
    assert repo.crewgate("validate").code == 0


def test_the_brief_is_updated_in_place_and_never_read_back(repo):
    file = repo.folder / "AGENTS.md"
    file.write_bytes(b"# Ours\r\nNever use `eval()`.")
    drafted(repo)
    repo.crewgate("brief", "--write", "AGENTS.md")
    file.write_bytes(file.read_bytes() + b"- Ours too\r\n")
    repo.write({"contracts/pmo.yaml": "pmo: {protected: gen}"})

    repo.crewgate("brief", "--write", "AGENTS.md")
    text = file.read_bytes().decode()

    assert text.startswith("# Ours\r\nNever use `eval()`.\r\n\r\n## Rules")
    assert text.endswith("-->\r\n- Ours too\r\n")
    assert [text.count(words) for words in ("## Rules", "`gen`", "eval")] == [1, 1, 1]
    assert repo.ask("rules").document["unchecked"] == []


def test_a_brief_with_no_known_end_is_left_alone(repo):
    repo.write({"AGENTS.md": "## Rules that crewgate enforces\n- Old\n- Ours\n"})

    repo.crewgate("brief", "--write", "AGENTS.md").assert_refused("nothing marks the end")
