"""Shares the repository out among the crew, so that no path has two owners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crewgate.contracts.globs import Globs
from crewgate.contracts.policy import Policy
from crewgate.starter import modules, roles
from crewgate.starter.layout import Layout
from crewgate.starter.patterns import without


@dataclass(frozen=True)
class Area:
    """What one contract covers."""

    name: str
    owner: str
    about: str
    paths: Sequence[str]
    files: Sequence[str]
    is_source: bool


def share_out(layout: Layout, policy: Policy) -> Iterator[Area]:
    """Of two claims on a path the earlier wins, and the contracts that exist come first."""
    owned = [module.paths for module in policy.modules if module.owner]
    taken = [spelling for paths in owned for spelling in _positive(paths)]
    free = Layout(path for path in layout.paths if not any(path in paths for paths in owned))
    left = set(free.paths)

    def claim(name: str, owner: str, about: str, wanted: list[str], folder: str | None) -> Area:
        paths = without(wanted, taken)
        globs = Globs(paths)
        files = [path for path in free.below(folder or "") if path in left and path in globs]
        taken.extend(path for path in paths if not path.startswith("!"))
        left.difference_update(files)
        return Area(name, owner, about, paths, files, is_source=folder is not None)

    named = {module.name for module in policy.modules}
    for role in roles.ROLES:
        wanted = role.patterns(layout)
        if role.name not in named:
            area = claim(role.name, role.owner, role.about, wanted, None)
            # An empty area is room for a first test or page, unless its files have an owner.
            if area.files or (
                area.paths and not any(map(Globs(wanted).__contains__, layout.paths))
            ):
                yield area
    for module in modules.find(Layout(left), layout):
        area = claim(module.name, roles.DEVELOPER, module.about, module.patterns, module.folder)
        if area.paths and (area.files or not policy.modules):
            yield area


def _positive(paths: Globs) -> Iterator[str]:
    """A user's patterns, spelt as the drafted ones are: a name may also be a folder's."""
    for pattern in paths.patterns:
        if not pattern.startswith("!"):
            plain = pattern.removeprefix("./").strip("/")
            yield "**" if plain in ("", ".") else plain
            if not plain.endswith("**"):
                yield f"{plain}/**"
