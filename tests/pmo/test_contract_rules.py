import json

import pytest

LOAD = "def load(path):\n    return open(path).read()\n"


def with_rule(vault, check, files=None, **rule):
    entry = {"id": "R", "text": "The rule", "check": check, **rule}
    contract = {"module": "lib", "paths": "lib", "forbidden": [entry]}
    vault.commit({"contracts/lib.yaml": json.dumps({"code_contract": contract}), **(files or {})})


def places(verdict):
    return [(each.rule, each.status, each.place) for each in verdict.findings]


@pytest.mark.parametrize(
    ("check", "source"),
    [
        ({"capability": "network"}, "x = 1\nimport socket"),
        ({"imports": ["storage.hsm"]}, "x = 1\nfrom storage import hsm"),
        ({"pattern": "print($$$)", "language": "python"}, "# print(1)\nprint(2)"),
        ({"regex": "TODO"}, "x = 1\n# TODO"),
    ],
)
def test_each_content_check_finds_its_line(vault, check, source):
    with_rule(vault, check)
    vault.change({"lib/a.py": source, "elsewhere.py": source})

    assert places(vault.verdict()) == [("R", "NON_CONFORME", "lib/a.py:2")]


def test_a_rules_own_status_and_exceptions(vault):
    with_rule(vault, {"capability": "filesystem"}, status="ESCALADE", **{"except": "lib/io.py"})
    vault.change({"lib/io.py": LOAD, "lib/a.py": LOAD})

    assert places(vault.verdict()) == [("R", "ESCALADE", "lib/a.py:2")]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"lib/old.py": None, "lib/new.py": "A = 1\n" + LOAD}, []),
        ({"lib/old.py": LOAD.replace("path", "name")}, []),
        ({"lib/old.py": LOAD.replace("load", "peek") + LOAD}, ["lib/old.py:2"]),
        ({"lib/old.py": LOAD.replace("open(path)", "open('/etc/keys')")}, ["lib/old.py:2"]),
        ({"tool.py": None, "lib/tool.py": LOAD}, ["lib/tool.py:2"]),
    ],
)
def test_only_what_is_brought_in_counts(vault, change, found):
    with_rule(vault, {"capability": "filesystem"}, {"lib/old.py": LOAD, "tool.py": LOAD})
    vault.change(change)

    assert [each.place for each in vault.verdict().findings] == found


def test_a_link_brings_in_what_it_leads_to(vault):
    with_rule(vault, {"capability": "filesystem"}, {"lib/a.py": "", "tool.py": LOAD})
    (vault.folder / "lib/tool.py").symlink_to("../tool.py")
    vault.change({})

    assert places(vault.verdict()) == [("R", "NON_CONFORME", "lib/tool.py:2")]


def test_a_fingerprint_survives_lines_that_shift(vault):
    vault.change({"src/storage/a.py": LOAD})
    [before] = vault.verdict().findings
    vault.change({"src/storage/a.py": "A = 1\n" + LOAD})
    [after] = vault.verdict().findings

    assert (after.fingerprint, after.line) == (before.fingerprint, before.line + 1)


def test_what_cannot_be_checked_says_so_and_data_is_ordinary(vault):
    vault.change({"src/storage/a.rb": "File.read('k')", "src/storage/logo.png": b"\x89PNG\0\xff"})

    assert places(vault.verdict()) == [("FORB-01", "RESERVE", "src/storage/a.rb")]


@pytest.mark.parametrize(("agent", "status"), [("backend", "NON_CONFORME"), (None, "ESCALADE")])
def test_source_that_cannot_be_read_never_passes(vault, agent, status):
    vault.change({"src/storage/a.py": "def load(:\n"}, agent)

    assert places(vault.verdict()) == [("UNREADABLE", status, "src/storage/a.py:1")]


@pytest.mark.parametrize(
    ("check", "policy", "status"),
    [
        (None, "{}", "RESERVE"),
        (None, "{unchecked: escalade}", "ESCALADE"),
        ({"human": True}, "{}", "ESCALADE"),
        ({"review": "security"}, "{}", "RESERVE"),
        ({"command": "test ! -e lib/a.txt"}, "{}", "NON_CONFORME"),
    ],
)
def test_a_rule_on_a_whole_module_speaks_only_when_it_changes(vault, check, policy, status):
    with_rule(vault, check, {"contracts/pmo.yaml": f"pmo: {policy}"})
    vault.change({"README.md": "Hello\n"})
    assert vault.verdict().status == "GO"

    vault.change({"lib/a.txt": "Hello\n"})
    assert places(vault.verdict()) == [("R", status, "")]


def test_evidence_counts_only_for_its_own_tree_and_command(vault, tmp_path):
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: 'test -e ok'}}"})
    vault.change({"ok": ""})
    passed = vault.judge().out
    file = tmp_path / "evidence.json"

    file.write_text(passed)
    assert vault.judge("--evidence", file).status == "GO"
    file.write_text(passed.replace("test -e ok", "true"))
    assert vault.judge("--evidence", file).rules == ["CHECK"]
    file.write_text(passed)
    vault.change({"README.md": "Hello\n"})
    assert vault.judge("--evidence", file).rules == ["CHECK"]


def test_the_whole_tree_is_held_to_the_contracts(vault):
    assert vault.crewgate("judge", "--all").code == 0
    vault.commit({"src/storage/a.py": LOAD})

    assert vault.crewgate("judge", "--all", "--format", "json").rules == ["FORB-01"]
