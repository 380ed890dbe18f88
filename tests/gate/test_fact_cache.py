"""The cache may make the judge quicker, and never changes what is recorded or verified."""

import hashlib
import os
from pathlib import Path

import pytest

from crewgate.analysis.files import syntax
from crewgate.gate import fact_cache
from crewgate.gate.fact_cache import FactCache

OPENS = {"src/storage/disk.py": "def read():\n    return open('k').read()\n"}
IMPORTS = {"src/api/keys.py": "import storage.hsm\n"}
TOKEN = "ghp_" + "Zq8vT3mK1xW7bN5rY2cL9dF4hJ6sP0aG8uEe"


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    for name in ("CI", "GITEA_ACTIONS", "CREWGATE_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return Path(os.environ["CREWGATE_CACHE_DIR"], "facts")


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], syntax.parse
    monkeypatch.setattr(
        syntax, "parse", lambda text, *rest: texts.append(text) or parse(text, *rest)
    )
    return texts


@pytest.fixture
def poisoned(vault, folder):
    """A change that opens a file, and a cache that says it does not."""
    vault.change(OPENS)
    cache = FactCache(folder, fact_cache.code_version())
    folder.mkdir(mode=0o700)

    def lying(key, compute):
        return cache(key, dict if "capabilities" in key else compute)

    assert vault.verdict(cache=lying).status == "GO"
    return vault


def test_a_second_judgement_parses_only_what_is_new_and_says_the_same(vault, parsed):
    vault.change(OPENS | IMPORTS)
    first = vault.judge()
    parsed.clear()

    assert (vault.judge().out, parsed) == (first.out, [])
    assert first.rules == ["FORB-01", "FORB-01"]
    vault.change({"src/storage/disk.py": "x = 1\n"})
    assert (vault.judge().rules, parsed) == (["FORB-01"], ["x = 1\n"])


def test_a_changed_contract_is_read_again(vault):
    vault.change(IMPORTS)
    assert vault.judge().status == "NON_CONFORME"
    vault.git("switch", "-q", "main")
    contract = (vault.folder / "contracts/api.yaml").read_text()
    vault.commit({"contracts/api.yaml": contract.replace("storage.hsm", "storage.other")})

    assert vault.judge().status == "GO"


def test_a_fault_in_a_cached_contract_keeps_its_line(repo):
    repo.commit({"contracts/a.yaml": "# a\ncode_contract:\n  module: a\n  pathz: a\n"})
    repo.change({"a.txt": "a"})

    for _ in range(2):
        repo.judge().assert_refused("contracts/a.yaml:4", "pathz")


def test_recording_and_verifying_never_read_it(poisoned):
    assert poisoned.judge().status == "GO"
    assert poisoned.judge("--record").status == "NON_CONFORME"
    assert poisoned.crewgate("verify").code == 0


@pytest.mark.parametrize("name", ["CI", "GITHUB_ACTIONS", "GITEA_ACTIONS", "CREWGATE_CACHE"])
def test_it_is_off_on_a_forge_and_on_request(poisoned, monkeypatch, name):
    monkeypatch.setenv(name, "false" if name == "CREWGATE_CACHE" else "true")

    assert poisoned.judge().status == "NON_CONFORME"


def test_one_that_others_can_write_is_not_read(poisoned, folder):
    folder.chmod(0o777)

    assert poisoned.judge().status == "NON_CONFORME"


def test_other_code_does_not_read_it(poisoned, monkeypatch):
    monkeypatch.setattr(fact_cache, "code_version", lambda: "newer")

    assert poisoned.judge().status == "NON_CONFORME"


def test_the_code_version_follows_every_file(tmp_path, monkeypatch):
    monkeypatch.setattr("crewgate.__file__", str(tmp_path / "__init__.py"))
    catalogue = tmp_path / "analysis/catalogues/python.txt"
    catalogue.parent.mkdir(parents=True)
    catalogue.write_text("os")
    before = fact_cache.code_version()
    catalogue.write_text("os, sys")

    assert fact_cache.code_version() == fact_cache.code_version() != before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b'"filesystem"', b'"filesystex"'),
        lambda data: data[:-9],
        lambda data: data.replace(b"[", b"\xff\0"),
    ],
)
def test_a_damaged_entry_is_a_miss(vault, folder, damage):
    vault.change(OPENS)
    first = vault.judge()
    for file in folder.iterdir():
        file.write_bytes(damage(file.read_bytes()))

    assert vault.judge().out == first.out


@pytest.mark.parametrize("place", ["repo/.cache", "file/cache"])
def test_it_is_done_without_in_the_judged_tree_or_where_it_cannot_be(vault, monkeypatch, place):
    vault.change(OPENS)
    (vault.folder.parent / "file").touch()
    monkeypatch.setenv("CREWGATE_CACHE_DIR", str(vault.folder.parent / place))

    assert vault.judge().status == "NON_CONFORME"
    assert not (vault.folder.parent / place).exists()


def test_no_secret_is_written_to_it(vault, folder):
    vault.change({"src/storage/disk.py": f'open("{TOKEN}")\n'})

    assert sorted(vault.judge().rules) == sorted(vault.judge().rules) == ["FORB-01", "SECRET"]
    assert TOKEN.encode() not in b"".join(file.read_bytes() for file in folder.iterdir())


def test_nor_is_a_secret_that_only_its_name_gives_away(vault, folder):
    value = hashlib.sha256(b"vault").hexdigest()
    code = f'def is_ours(given):\n    api_key = "{value}"\n    return given == "{value}"\n'
    vault.change({"src/storage/disk.py": code}, agent="backend")

    assert "SECRET" in vault.judge().rules
    assert value.encode() not in b"".join(file.read_bytes() for file in folder.iterdir())


def test_its_size_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(fact_cache, "MAX_FILE_BYTES", 300)
    for number in range(2000):
        FactCache(tmp_path, "1")([number], lambda: "value")

    assert max(file.stat().st_size for file in tmp_path.iterdir()) < 400
    assert FactCache(tmp_path, "1")([1999], lambda: "computed") == "value"
