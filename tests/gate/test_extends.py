"""`extends`, between real repositories."""

import base64
import shutil
import zlib

import pytest
from msgspec import structs

from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.contracts.loader import load_policy, load_settings
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from support.repos import Repo

ORGANISATION = {
    "contracts/pmo.yaml": """
        pmo:
          protected: scripts
          approvers: [ana]
          timeout: 5
          max_rework: 1
          statuses: {SECRET: escalade, SUPPRESSION: off}
    """,
    "contracts/all/no-print.yaml": """
        code_contract:
          module: everything
          paths: ["**/*.py"]
          forbidden: [{id: PRINT, text: No print, check: {regex: 'print\\('}}]
    """,
    "private/notes.txt": "not for the ledger",
}


@pytest.fixture
def organisation(tmp_path):
    repo = Repo(tmp_path / "organisation")
    repo.pin = f"{repo.folder.as_uri()}@{repo.commit(ORGANISATION)}"
    return repo


def extending(pin, more=""):
    return {"contracts/pmo.yaml": f"pmo:\n  extends: {pin}\n{more}"}


def load(repo, files, copies=None):
    repo.write(files)
    with Repository(repo.folder) as repository:
        return load_policy(WorkTreeSnapshot(repository), copies=copies)


def test_the_pinned_rules_apply_and_replay_offline_in_a_fresh_clone(vault, organisation, tmp_path):
    organisation.commit({"contracts/all/no-print.yaml": None})
    vault.commit(extending(organisation.pin))
    vault.change({"src/api/a.py": "print(1)\n"})

    assert vault.judge("--record").rules == ["PRINT"]
    assert vault.git("rev-parse", "--is-shallow-repository") == "false"

    shutil.rmtree(organisation.folder)
    vault.git("clone", "-q", "--no-local", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    verified = clone.crewgate("verify", "--format", "json")

    assert verified.code == 0, verified.out
    assert verified.document["ledgers"][0]["replayed"] == 1
    assert clone.crewgate("status", "US-1").code == 0
    assert [each.rule for each in vault.verdict().findings] == ["PRINT"]  # from its cache
    with pytest.raises(CrewgateError, match="cannot be fetched"):
        clone.verdict(base="origin/main")


def test_settings_merge_through_several_levels(repo, organisation, tmp_path):
    team = Repo(tmp_path / "team")
    commit = team.commit(extending(organisation.pin, "  protected: tools\n  timeout: 7\n"))
    own = "  protected: ci\n  approvers: [bo]\n  statuses: {SECRET: reserve}\n"

    policy = load(repo, extending(f"{{url: ../team, commit: {commit.upper()}}}", own))

    settings = policy.settings
    assert settings.protected == ["scripts", "tools", "ci"]
    assert (settings.approvers, settings.timeout, settings.max_rework) == (["bo"], 7, 1)
    assert settings.statuses == {"SECRET": "RESERVE", "SUPPRESSION": "OFF"}
    assert [module.name for module in policy.modules] == ["everything"]
    with Repository(repo.folder) as repository:
        assert load_settings(WorkTreeSnapshot(repository)) == settings


def test_an_edited_copy_is_refused_and_an_edited_cache_is_fetched_again(repo, organisation):
    [copy] = load(repo, extending(organisation.pin)).inherited
    objects = zlib.decompress(base64.b64decode(copy.objects))
    edited = base64.b64encode(zlib.compress(objects.replace(b"print", b"trace"))).decode()
    (repo.folder / ".git/crewgate/extends" / copy.commit).write_text(edited)

    assert b"not for the ledger" not in objects
    assert load(repo, {}).inherited == (copy,)
    with pytest.raises(ConfigError, match="is not that of"):
        load(repo, {}, [structs.replace(copy, objects=edited)])


def test_an_address_that_a_change_brings_is_not_fetched(vault, organisation):
    vault.change(extending(organisation.pin))

    assert [(it.rule, it.status) for it in vault.verdict().findings] == [("POLICY", "ESCALADE")]
    assert not (vault.folder / ".git/crewgate/extends").exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"contracts/a.yaml": "code_contract: {modul: a}"}, r"^\w{10}:contracts/a.yaml:1: unknown"),
        (dict.fromkeys(ORGANISATION), "has no YAML file in contracts/"),
        ({"contracts/a.yaml": "#" * 500_001}, "over the limit"),
    ],
)
def test_a_fault_in_the_extended_policy_is_named(repo, organisation, files, words):
    pin = f"{organisation.folder}@{organisation.commit(files)}"

    with pytest.raises(ConfigError, match=words):
        load(repo, extending(pin))


@pytest.mark.parametrize(
    ("pin", "words"),
    [
        ("../policy", "full id"),
        ("../policy@main", "full id"),
        ("../policy@0123abc", "full id"),
        ("git@example.invalid:policy.git", "full id"),
        (f"https://me:word@example.invalid/policy@{'a' * 40}", "leave the login out"),
        (f"ext::true@{'a' * 40}", "give an address"),
        (f"acme/policy@{'a' * 40}", "give an address"),
    ],
)
def test_only_an_address_with_a_full_commit_id_is_taken(repo, pin, words):
    with pytest.raises(ConfigError, match=f"pmo.yaml:2: .*{words}"):
        load(repo, extending(pin), copies=())
