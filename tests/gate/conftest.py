import pytest

from support.quick_repos import QuickRepo


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")
