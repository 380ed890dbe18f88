"""The command, as a user runs it."""

from crewgate.crews import load_crew_file, parse_story
from crewgate.starter.roles import ROLES

SHOP = {"shop/__init__.py": "def total():\n    return 2\n"}


def contents(repo):
    files = (file for file in repo.folder.rglob("*") if ".git" not in file.parts)
    return {file: file.read_bytes() for file in files if file.is_file()}


def test_what_it_writes_governs_once_committed(repo):
    repo.commit(SHOP)
    result = repo.crewgate("init", "--source", "git+https://example.com/crewgate@v1")
    assert result.code == 0, result.err
    assert "wrote contracts/shop.yaml" in result.out
    assert "No test command is set" in result.out
    assert "crewgate run --story stories/US-1.md" in result.out
    repo.commit()
    repo.change({"shop/cart.py": "ITEMS = []\n"}, agent="backend")
    repo.change({"CHANGELOG.md": "- A cart\n"}, agent="docs")
    assert repo.judge().status == "GO"
    repo.change({"shop/cart.py": "ITEMS = open('cart')\n"}, agent="backend")
    assert repo.judge().rules == ["FORB-01"]


def test_the_crew_has_every_owner_and_the_template_becomes_a_story(repo):
    repo.crewgate("init")
    warnings = []
    crew = load_crew_file(repo.folder / "crews/delivery.yaml", warnings.append)
    assert {role.owner for role in ROLES} <= set(crew.agents)
    assert list(repo.folder.glob("stories/*.md")) == []
    template = (repo.folder / "stories/US-1.md.example").read_bytes()
    assert parse_story("stories/US-1.md", template, warnings.append).id == "US-1"
    assert warnings == []


def test_a_second_run_keeps_everything(repo):
    repo.write(SHOP)
    first = repo.crewgate("init", "--format", "json").document
    repo.write({"contracts/pmo.yaml": "pmo: {checks: {own: make}}\n"})
    (repo.folder / "contracts/shop.yaml").rename(repo.folder / "contracts/renamed.yaml")
    before = contents(repo)
    second = repo.crewgate("init", "--format", "json").document
    assert (second["written"], second["checks"]) == ([], {"own": "make"})
    assert len(second["kept"]) == len(first["written"])
    assert contents(repo) == before


def test_no_rival_is_written_for_the_users_own_settings_or_crew(repo):
    repo.write({"contracts/pmo.yml": "pmo: {}\n", "crews/own.yaml": "name: own\n"})
    document = repo.crewgate("init", "--format", "json").document
    assert document["kept"] == ["contracts/pmo.yml", "crews/own.yaml"]
    assert not {"contracts/pmo.yaml", "crews/delivery.yaml"} & set(document["written"])


def test_nothing_is_written_through_a_link(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.folder / "stories").symlink_to(tmp_path / "elsewhere")
    repo.crewgate("init").assert_refused("stories is a file or a link")
    assert contents(repo) == {}


def test_nothing_is_written_beside_a_broken_contract(repo):
    repo.write({"contracts/a.yaml": "code_contract: {modul: a}\n"})
    repo.crewgate("init").assert_refused("contracts/a.yaml:1", "modul")
    assert len(contents(repo)) == 1
