"""Writes the tables of docs/keys.md and docs/rules.md.

The keys, choices and defaults come from schemas/, and the rules from BUILT_IN_RULES. The words that
those lack are in reference.yaml, beside this file.
"""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from crewgate.crews.story import FrontMatter
from crewgate.records.rules import BUILT_IN_RULES

Schema = dict[str, Any]

ROOT = Path(__file__).parents[1]
WORDS = yaml.safe_load(Path(__file__).with_name("reference.yaml").read_text(encoding="utf-8"))
START = "<!-- scripts/write_reference.py writes from here. -->\n"
END = "<!-- scripts/write_reference.py writes up to here. -->\n"


class Key(NamedTuple):
    choices: list[str]
    default: str


def keys_of(section: dict[str, Any]) -> dict[str, Key]:
    """The keys of one table. A block with no table of its own gives rows such as `llm.model`."""
    tabled = [_block_at(each["at"])[0] for each in WORDS["keys"]]

    def walk(block: Schema, root: Schema, prefix: str) -> Iterator[tuple[str, Key]]:
        for name, value in block["properties"].items():
            if value.get("doNotSuggest"):  # a second spelling
                continue
            inner = _block_in(value, root)
            is_shown_here = inner is not None and inner not in tabled
            if not is_shown_here or prefix + name in section["keys"]:
                yield prefix + name, Key(_choices(value, root), _default(name, block))
            if is_shown_here:
                yield from walk(inner, root, f"{prefix}{name}.")

    return dict(walk(*_block_at(section["at"]), ""))


def pages() -> dict[Path, str]:
    tables = {
        ROOT / "docs/keys.md": [line for section in WORDS["keys"] for line in _key_table(section)],
        ROOT / "docs/rules.md": list(_rule_table()),
    }
    return {page: _filled(page, lines) for page, lines in tables.items()}


def _filled(page: Path, lines: list[str]) -> str:
    text = page.read_text(encoding="utf-8")
    above, below = text.partition(START)[0], text.partition(END)[2]
    return above + START + "".join(f"{line}\n" for line in lines) + "\n" + END + below


def _key_table(section: dict[str, Any]) -> Iterator[str]:
    yield f"\n{section['heading']}\n\n{section['text']}\n"
    yield "| Key | Meaning | Default |\n|---|---|---|"
    keys = keys_of(section)
    for name, words in section["keys"].items():
        # A pair overrides the schema's default, where the real one is worked out later.
        meaning, default = words if isinstance(words, list) else (words, keys[name].default)
        choices = [f"`{choice}`" for choice in keys[name].choices]
        if not all(choice in meaning for choice in choices):
            meaning += f" One of {', '.join(choices)}."
        yield _row(f"`{name}`", meaning, default)


def _rule_table() -> Iterator[str]:
    yield "\n| Rule | What it requires | By an agent | By a person |\n|---|---|---|---|"
    for name, rule in BUILT_IN_RULES.items():
        yield _row(f"[`{name}`](#{name.lower()})", rule.text, *WORDS["rules"][name])


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _block_at(path: str) -> tuple[Schema, Schema]:
    """The block at a path such as `crew.tasks.when`, and the schema that holds it."""
    file, *names = path.split(".")
    if file == "story":  # no schema is published for stories
        return {"properties": {name: {} for name in inspect.get_annotations(FrontMatter)}}, {}
    root = json.loads((ROOT / f"schemas/{file}.schema.json").read_text(encoding="utf-8"))
    block = _block_in(root, root)
    for name in names:
        block = _block_in(block["properties"][name], root)
    return block, root


def _forms(value: Schema, root: Schema) -> Iterator[Schema]:
    """Each form that a value may take, and that the items of a list or a mapping may."""
    if "$ref" in value:
        value = root["$defs"][value["$ref"].rpartition("/")[2]]
    yield value
    for inner in (*value.get("anyOf", ()), value.get("items"), value.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _forms(inner, root)


def _block_in(value: Schema, root: Schema) -> Schema | None:
    """The form that has a fixed set of keys."""
    closed = (form for form in _forms(value, root) if form.get("additionalProperties") is False)
    return next(closed, None)


def _choices(value: Schema, root: Schema) -> list[str]:
    lists = (form["enum"] for form in _forms(value, root) if "enum" in form)
    return [word for word in next(lists, []) if isinstance(word, str)]


def _default(name: str, block: Schema) -> str:
    either = (form for rule in block.get("allOf", ()) for form in rule["anyOf"])
    if any(name in form.get("required", ()) for form in (block, *either)):
        return "required"
    default = block["properties"][name].get("default")
    if default in (None, "", [], {}):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
