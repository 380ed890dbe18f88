"""crewgate's own contracts must state its whole layering, or `judge --all` would prove little."""

import re
from pathlib import Path

from crewgate.contracts.loader import load_policy
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot

ROOT = Path(__file__).parents[1]


def test_each_package_is_forbidden_every_later_one(repo):
    layers = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    repo.write({f"contracts/{file.name}": file.read_bytes() for file in ROOT.glob("contracts/*")})
    with Repository(repo.folder) as repository:
        policy = load_policy(WorkTreeSnapshot(repository))

    assert set(layers) == {file.parent.name for file in ROOT.glob("bot/crewgate/*/__init__.py")}
    for position, layer in enumerate(layers):
        [module] = [each for each in policy.modules if f"bot/crewgate/{layer}/a.py" in each.paths]
        forbidden = {name for rule in module.rules for name in rule.check.imports}
        assert forbidden >= {f"crewgate.{later}" for later in layers[position + 1 :]}, layer
