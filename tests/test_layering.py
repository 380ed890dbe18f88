"""crewgate's own policy must state its whole layering, or `judge --all` would prove little."""

import re
from pathlib import Path

from support.changes import findings

ROOT = Path(__file__).parents[1]


def test_each_package_is_forbidden_every_later_one():
    layers = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    base = {f"contracts/{file.name}": file.read_bytes() for file in ROOT.glob("contracts/*")}
    base |= {f"bot/crewgate/{layer}/__init__.py": "" for layer in layers}
    base |= {"bot/crewgate/__init__.py": ""}
    everything = "".join(f"import crewgate.{layer}\n" for layer in layers)

    found = findings("LAYERS", base, {f"bot/crewgate/{it}/a.py": everything for it in layers})

    assert set(layers) == {file.parent.name for file in ROOT.glob("bot/crewgate/*/__init__.py")}
    assert {(each.path.split("/")[2], layers[each.line - 1]) for each in found} == {
        (layer, later) for position, layer in enumerate(layers) for later in layers[position + 1 :]
    }
