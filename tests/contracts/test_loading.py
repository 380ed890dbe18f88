import textwrap

import pytest

from crewgate.base.errors import ConfigError
from crewgate.contracts.globs import Globs
from crewgate.contracts.loader import load_policy
from crewgate.records.base import Status
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot

CLEAN = """\
code_contract:
  module: storage
  owner: backend
  paths: ["src/storage/**"]
  forbidden:
    - Direct filesystem access
    - {text: Pas de réseau, check: {capability: network}, status: ESCALADE}
"""


@pytest.fixture
def load(repo):
    def load(contract, **others):
        repo.write({"contracts/a.yaml": contract, **others})
        with Repository(repo.folder) as repository:
            return load_policy(WorkTreeSnapshot(repository))

    return load


def meaning(policy):
    [module] = policy.modules
    rules = [(rule.id, rule.text, rule.check.capability, rule.status) for rule in module.rules]
    return (
        module.owner,
        "src/storage/a.py" in module.paths,
        "x/src/storage/a" in module.paths,
        rules,
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n{CLEAN}...\n".encode(),
        CLEAN.replace("ESCALADE", "escalade").replace("network", "Network").encode(),
        CLEAN.replace('["src/storage/**"]', "src/storage/").encode(),
        CLEAN.replace('"src/storage/**"', "./src/storage").encode(),
        CLEAN.replace("  forbidden", "  interfaces:\n  forbidden").encode(),
    ],
)
def test_a_contract_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert meaning(load(saved)) == (
        "backend",
        True,
        False,
        [
            ("FORB-01", "Direct filesystem access", "filesystem", Status.NON_CONFORME),
            ("FORB-02", "Pas de réseau", "network", Status.ESCALADE),
        ],
    )


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN.replace("owner", "ownr"), "a.yaml:3: unknown key 'ownr'; did you mean 'owner'"),
        (CLEAN + "  owner: cloud\n", "a.yaml:8: the key 'owner' is given twice"),
        (CLEAN.replace("  owner", "\towner"), "indent with spaces"),
        (CLEAN.replace("network", "netwrok"), "a.yaml:7: unknown capability"),
        (CLEAN.replace("ESCALADE", "GO"), "a.yaml:7: status"),
        (CLEAN.replace("network}", "network, human: true}"), "exactly one of"),
        (CLEAN.replace("capability: network", "regex: '('"), "unusable regex"),
        (CLEAN.replace('"src/storage/**"', "**/a"), "needs quotes"),
        (CLEAN.replace("src/storage", "../up"), "without '..'"),
        (CLEAN.replace('"src/storage/**"', r"src\storage"), "with '/'"),
        (CLEAN.replace("{text:", "{id: FORB-01, text:"), "the id FORB-01 is taken"),
        (CLEAN.replace('  paths: ["src/storage/**"]\n', ""), "no folder is named storage"),
        (CLEAN + "---\n" + CLEAN, "a second YAML document"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (
            CLEAN.replace("module: ", "module:\xa0"),
            "a.yaml:2: broken YAML: this line has a no-break",
        ),
        (f"```yaml\n{CLEAN}```\n", "remove the Markdown fence"),
        ("", "'code_contract' is missing"),
        ("a: " + "[" * 100, "nested deeper"),
        ("a: " + "[" * 100_000, "nest"),
        ("#" * 1_000_001, "over the limit"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "aliases expanded",
        ),
        ("a: &a [*a]", "aliases expanded"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_contract_is_refused_with_its_cause(load, saved, words):
    with pytest.raises(ConfigError) as raised:
        load(saved if isinstance(saved, bytes) else saved.encode())

    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("timeout: 0", ":2: timeout: should be a whole number, at least 1, not '0'"),
        ("reviews: maybe", ":2: reviews: should be true or false, not 'maybe'"),
        ("mode: loud", ":2: mode: should be one of enforce, observe, not 'loud'"),
        ("setup: [a]", ":2: setup: should be some text, not ['a']"),
        ("checks: [a]", ":2: checks: should hold 'key: value' lines"),
        ("checks:\n    a: x\n    b:", ":4: this check has no command"),
        ("checks:\n    a: x\n    b:\n      rn: y", ":5: unknown key 'rn'; did you mean 'run'?"),
        ("checks:\n    a:\n      status: ci\n      env: {A: b}", ":5: 'env' goes with 'run'"),
        ("checks: {unit: x}\n  proof: units", ":3: no check named 'units' runs a command; did you"),
        ("statuses:\n    check: off\n    secrets: off", ":4: unknown built-in rule 'secrets'"),
        ("protected:\n  - a\n  - ../b", ":4: the path '../b' must start at"),
    ],
)
def test_a_mistake_in_the_settings_is_named_with_its_line(load, keys, words):
    with pytest.raises(ConfigError) as raised:
        load(CLEAN, **{"contracts/pmo.yaml": f"pmo:\n  {keys}\n"})

    assert f"contracts/pmo.yaml{words}" in str(raised.value)


def test_the_default_paths_are_the_one_folder_of_that_name(load, repo):
    contract = "code_contract: {module: storage-layer}"
    [module] = load(contract, **{"src/storage_layer/a.py": ""}).modules

    assert module.paths.patterns == ("src/storage_layer/**",)
    with pytest.raises(ConfigError, match="several folders"):
        load(contract, **{"docs/storage-layer/a.md": ""})


def test_other_tools_files_in_the_folder_are_not_ours(load):
    others = {"contracts/api.yaml": "openapi: 3.1.0", "contracts/Token.sol": "contract T {}"}

    assert len(load(CLEAN, **others).modules) == 1


@pytest.mark.parametrize(
    ("key", "line", "capability"),
    [
        ("forbidden", "ACCES DIRECT AU SYSTEME DE FICHIERS.", "filesystem"),
        ("forbidden", "Running subprocesses", "subprocess"),
        ("forbidden", "Network access without a timeout", None),
        ("invariants", "No network access", "network"),
        ("invariants", "Network access", None),
    ],
)
def test_only_a_whole_known_phrase_binds(load, key, line, capability):
    [module] = load(f"code_contract: {{module: m, paths: src, {key}: [{line}]}}").modules

    assert getattr(module.rules[0].check, "capability", None) == capability


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("src/a.py", True),
        ("reports/US-1/copilot/a.md", True),
        ("contracts/new.yml", False),
        ("Contracts/new.YAML", False),
        ("crews/team.yaml", False),
        (".github/CODEOWNERS", False),
        (".github/workflows/docs.yml", False),
        ("scripts/check", False),
    ],
)
def test_no_perimeter_holds_a_policy_file(load, path, allowed):
    settings = textwrap.dedent("""
        pmo:
          protected: scripts/check
          agents:
            copilot:
    """)
    policy = load(CLEAN, **{"contracts/pmo.yaml": settings})

    assert (path in policy.perimeter("copilot", "US-1")) is allowed


def test_a_line_feed_in_a_name_is_a_character_like_any_other():
    assert "a\nb/conftest.py" in Globs(["**/conftest.py"])
    assert "README.md\n" not in Globs(["README.md"])
