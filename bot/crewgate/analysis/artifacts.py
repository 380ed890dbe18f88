"""Files that an installer or a tool writes, and that do not belong in a repository."""

_FOLDERS = {
    **dict.fromkeys(("node_modules", "bower_components", "site-packages"), "installed packages"),
    **dict.fromkeys((".venv", ".tox", ".nox"), "a virtual environment"),
    **dict.fromkeys(
        ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".parcel-cache"), "a cache"
    ),
    **dict.fromkeys((".next", ".nuxt", ".svelte-kit", ".terraform"), "a tool's output"),
}
_COMPILED = (".pyc", ".pyo", ".class")


def artifact_of(path: str) -> tuple[str, str] | None:
    """The outermost such folder or file on the path, and what it is."""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if part in _FOLDERS and (depth < len(parts) or part in ("node_modules", ".venv")):
            return "/".join(parts[:depth]), _FOLDERS[part]
        if part == "target" and parts[depth : depth + 2] in (
            ["debug", "deps"],
            ["release", "deps"],
        ):
            return "/".join(parts[:depth]), "a tool's output"
    if parts[-1] == "pyvenv.cfg":
        return "/".join(parts[:-1]) or path, "a virtual environment"
    return (path, "compiled code") if path.endswith(_COMPILED) else None
