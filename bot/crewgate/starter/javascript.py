"""The set-up and test commands of a JavaScript or TypeScript project."""

import re

from crewgate.starter.manifests import Project, Recipe, table

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# The newest pnpm that reads each version of its lock file without rewriting it.
_PNPM_BY_LOCK = {"5": "7", "6": "8"}
# The lock file is followed but not frozen: an agent can edit the manifest, but cannot lock it.
_INSTALL = {
    "npm": "npm install --no-audit --no-fund",
    "pnpm": "pnpm install --no-frozen-lockfile",
    "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    "bun": "bun install",
}


def recipe(project: Project) -> Recipe | None:
    package = project.json("package.json")
    manager, release = _manager(project, str(package.get("packageManager")))
    has_workspaces = "workspaces" in package or project.has("pnpm-workspace.yaml")
    members = (path for path in project.layout.paths if path.endswith("/package.json"))
    if _has_tests(package):
        test = f"{manager} run test"
    elif has_workspaces and any('"test"' in project.text(member) for member in members):
        every = "pnpm -r run" if manager == "pnpm" else "npm run --workspaces"
        test = f"{every} --if-present test"
    else:
        return None
    test = f"CI=true {test}"  # else some runners watch for changes for ever
    if has_workspaces and "build" in table(package, "scripts"):
        test = f"{manager} run build && {test}"  # workspaces import each other's output
    fetch = [] if manager == "npm" else [f"npm install --global --prefix ~/.local {release}"]
    return Recipe(" && ".join([*fetch, _INSTALL[manager]]), test)


def manager_of(project: Project) -> str:
    return _manager(project, str(project.json("package.json").get("packageManager")))[0]


def _has_tests(package: object) -> bool:
    script = table(package, "scripts").get("test")
    return bool(script) and "no test specified" not in str(script)


def _manager(project: Project, declared: str) -> tuple[str, str]:
    """The package manager, and the npm package that provides it."""
    if pinned := re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", declared):
        manager, version = pinned.groups()
    else:
        manager = next((name for file, name in _LOCK_FILES.items() if project.has(file)), "npm")
        lock = re.match(r"lockfileVersion: '?(\d+)", project.text("pnpm-lock.yaml"))
        is_berry = "\n__metadata:" in project.text("yarn.lock")
        versions = {"pnpm": _PNPM_BY_LOCK.get(lock[1] if lock else "", "10"), "bun": "1"}
        version = versions.get(manager, "4" if is_berry else "1")
    if manager == "yarn" and version.split(".")[0] != "1":
        return manager, f"@yarnpkg/cli-dist@{version}"
    return manager, f"{manager}@{version}"
