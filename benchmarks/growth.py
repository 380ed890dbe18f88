"""Changes of any size, of the kinds whose cost could grow faster than they do."""

from collections.abc import Callable

Files = dict[str, str | None]  # None deletes

_TESTS_A_FILE = 20


def _contract(name: str, owner: str, folder: str) -> Files:
    rules = "forbidden: [Direct filesystem access], invariants: [Keys are never logged]"
    fields = f"module: {name}, owner: {owner}, paths: ['{folder}/**'], {rules}"
    return {f"contracts/{name}.yaml": f"code_contract: {{{fields}}}\n"}


def _module(number: int) -> str:
    return (
        f"import json\n\n\ndef load_{number}(name):\n    with open(name) as file:\n"
        f"        return json.load(file)['key_{number}']\n"
    )


def rewritten_tests(size: int) -> tuple[Files, Files]:
    """Every test gets another name and other assertions, in a file with another name."""

    def suite(word: str) -> Files:
        files = {f"tests/test_{word}_{n}.py": "" for n in range(0, size, _TESTS_A_FILE)}
        for n in range(size):
            files[f"tests/test_{word}_{n - n % _TESTS_A_FILE}.py"] += (
                f"def test_{word}_{n}(client):\n    reply = client.get('/items/{n}')\n"
                f"    assert reply.ok and reply.{word}_total == {n}\n\n\n"
            )
        return dict(files)

    old = suite("old")
    return old | _contract("tests", "backend", "tests"), dict.fromkeys(old) | suite("new")


def moved_files(size: int) -> tuple[Files, Files]:
    """Every file goes to another folder, with one line added."""
    old = {f"src/old/part_{n}/module_{n}.py": _module(n) for n in range(size)}
    new = {path.replace("/old/", "/new/"): f"{text}# Moved.\n" for path, text in old.items()}
    return old | _contract("src", "backend", "src"), dict.fromkeys(old) | new


def contracts(size: int) -> tuple[Files, Files]:
    """As many contracts as changed files, each with a folder of its own."""
    before: Files = {}
    for n in range(size):
        before |= _contract(f"part_{n}", "backend", f"src/part_{n}")
        before[f"src/part_{n}/module.py"] = "VALUE = 1\n"
    return before, {f"src/part_{n}/module.py": _module(n) for n in range(size)}


# What each counts, and the files before the change and those that it writes.
KINDS: dict[str, Callable[[int], tuple[Files, Files]]] = {
    "rewritten tests": rewritten_tests,
    "moved files": moved_files,
    "contracts": contracts,
}
