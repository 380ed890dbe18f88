import pytest

from crewgate.orchestrator.team.renames import unfinished_renames
from crewgate.refactoring import rename
from crewgate.repository.git import Repository

TREE = {
    "db/store.py": (
        'class Store:\n    """Holds tables."""\n\n'
        "    def tables(self):\n        return set(self.read() or ())\n\n"
        "    def drop(self):\n        tables = self.read()  # all tables\n"
        "        return {'tables': tables}\n"
    ),
    "tests/test_store.py": "def test_empty(store):\n    assert not store.tables()\n",
}


@pytest.fixture
def places(repo):
    """Where the old name is left, once all is renamed and then these files are written."""

    def find(files):
        repo.commit(TREE)
        base = repo.git("rev-parse", "HEAD").strip()
        repo.commit({**rename(TREE, "db/store.py", "Store.tables", "table_names"), **files})
        with Repository(repo.folder) as repository:
            found = unfinished_renames(repository, base, repository.commit("HEAD"))
        return [place for each in found for place in each.places]

    return find


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", "from db.store import Store\n\nStore().tables()\n"),
        ("app.py", "def count(store):\n\n    return len(store.tables())\n"),
        ("app.py", "from db import store\nclass Mine(store.Store):\n    def tables(self): ...\n"),
        ("docs/use.md", "# Use\n\nCall `store.tables()`.\n"),
        ("docs/use.rst", "Use\n\nSee :meth:`~db.store.Store.tables`.\n"),
    ],
)
def test_what_still_means_the_old_definition_is_named(places, path, text):
    assert places({path: text}) == [(path, 3)]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"app.py": "def f(tables, meta):\n    return meta.tables, 'store.tables()'\n"},
        {"app.py": "class Room:\n    def tables(self): ...\n", "a.md": "`room.tables()`\n"},
        {"app.js": "store.tables();\n"},
        {"docs/use.md": "Two tables (or more) are under the key `tables`.\n"},
        {"docs/upgrade.md": "`store.tables()` is now\n`store.table_names()`.\n"},
        {"CHANGELOG.md": "Added `Store.tables()`.\n"},
    ],
)
def test_a_finished_rename_is_left_alone(places, files):
    assert places(files) == []
