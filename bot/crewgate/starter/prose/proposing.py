"""Asks a model for rules. It only proposes: each is tried, and a human commits it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files

from crewgate.analysis.files.languages import suffix_of
from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.structs import as_list
from crewgate.base.text import one_line
from crewgate.llm.model import Message, Model, PromptTooLong
from crewgate.records.change import Snapshot
from crewgate.starter.layout import Layout
from crewgate.starter.prose.sentences import Sentence
from crewgate.starter.prose.trial import Entry, problems_of

_TOKENS_A_SENTENCE = 400
_MOST_SENTENCES = 20  # in one request
_FOLDERS_SHOWN = 60
_TASK = """\
You turn the sentences of a project's instructions into rules.

{guide}
Answer each numbered sentence with its number and a list of rules, or with `none` if no program \
can check it. Write nothing else."""
# A small model follows a past answer better than a description.
_SHOWN = (
    (
        "Never call `time.sleep` in tests.",
        "- check: {in: code, regex: '\\btime\\.sleep\\('}\n  paths: ['**/*.py']\n  tests: only\n"
        '  refuses: "time.sleep(1)"\n  allows: "clock.advance(1)"',
    ),
    ("Keep the design simple.", "none"),
    (
        "Every script in `bin/` starts with `set -e`.",
        "- check: {require: '^set -e'}\n  paths: ['bin/*.sh']\n"
        '  refuses: "ls"\n  allows: "set -eu\\nls"',
    ),
)


def guide() -> str:
    return (files(__package__) / "guide.md").read_text(encoding="utf-8")


def proposed_rules(
    model: Model, sentences: Sequence[Sentence], tree: Snapshot
) -> Iterator[tuple[Sentence, list[Entry]]]:
    """Only rules that have no problems. The model is told of the others, once."""
    opening = [Message("system", _TASK.format(guide=guide()))]
    for question, answer in _SHOWN:
        opening += [Message("user", f"1. {question}"), Message("assistant", f"1:\n{answer}")]
    layout = Layout.of(tree)
    fitting = model.reply_tokens // _TOKENS_A_SENTENCE
    size = 1 if model.is_small else max(1, min(_MOST_SENTENCES, fitting))
    project = _project(layout, _FOLDERS_SHOWN // (6 if model.is_small else 1))
    for start in range(0, len(sentences), size):
        asked = dict(enumerate(sentences[start : start + size], 1))
        question = "\n".join([project, "", *(_asked(*pair) for pair in asked.items())])
        found = _converse(model, [*opening, Message("user", question)], asked, tree)
        yield from ((sentence, found.get(number, [])) for number, sentence in asked.items())


def _converse(
    model: Model, messages: list[Message], asked: dict[int, Sentence], tree: Snapshot
) -> dict[int, list[Entry]]:
    found: dict[int, list[Entry]] = {}
    for _ in range(2):
        try:
            most = min(model.reply_tokens, _TOKENS_A_SENTENCE * (len(asked) + 1))
            reply = model.chat(messages, max_tokens=most, temperature=0).text
        except PromptTooLong:
            break
        answers, faults = _answers(reply), dict[int, str]()
        for number, sentence in asked.items():
            entries, problems = _read(answers.get(number), sentence, tree)
            found[number] = entries or found.get(number, [])
            faults |= {number: one_line("; ".join(problems), 400)} if problems else {}
        if not faults:
            break
        asked = {number: asked[number] for number in faults}
        told = "\n".join(f"{number}: {fault}" for number, fault in faults.items())
        again = Message("user", f"These failed. Answer them again, in full.\n{told}")
        messages = [*messages, Message("assistant", reply), again]
    return found


def _answers(reply: str) -> dict[int, str]:
    """Each is read by itself, so that one slip costs one sentence."""
    unfenced = re.sub(r"(?m)^```.*$", "", reply)
    _, *parts = re.split(r"(?m)^(\d{1,3})[:.]", unfenced)
    return dict(zip(map(int, parts[::2]), parts[1::2], strict=True))


def _read(answer: str | None, sentence: Sentence, tree: Snapshot) -> tuple[list[Entry], list[str]]:
    if answer is None:
        return [], ["there is no answer under this number"]
    if answer.strip().lower().startswith("none"):
        return [], []
    try:
        proposals = as_list(Document("the answer", answer).value)
    except ConfigError as fault:
        return [], [fault.problem]
    entries, problems = [], []
    for proposal in proposals:
        if not isinstance(proposal, dict):
            return [], ["write a list of rules, or `none`"]
        scope = {"paths": list(sentence.scope)} if sentence.scope else {}
        entry = scope | proposal | {"text": sentence.text, "source": sentence.source}
        faults = problems_of(entry, tree)
        entries += [] if faults else [entry]
        problems += faults
    return entries, problems


def _asked(number: int, sentence: Sentence) -> str:
    around = {
        "under the heading": sentence.heading,
        "in a list after": sentence.lead,
        "in the paragraph": "" if sentence.paragraph == sentence.text else sentence.paragraph,
        "before the block": sentence.code,
        "only for": ", ".join(sentence.scope),
    }
    notes = [f"   ({key}: {one_line(text, 400)})" for key, text in around.items() if text]
    return "\n".join([f"{number}. {one_line(sentence.text, 600)}", *notes])


def _project(layout: Layout, most: int) -> str:
    """Its largest folders, down to the third level."""
    sizes = Counter[str]()
    for path in layout.paths:
        parts = path.split("/")[:-1]
        sizes.update("/".join(parts[:depth]) for depth in range(1, min(len(parts), 3) + 1))
    suffixes = Counter(filter(None, map(suffix_of, layout.paths))).most_common(6)
    folders = sorted(one_line(folder) for folder, _ in sizes.most_common(most))
    kinds = ", ".join(f"*.{one_line(suffix)}" for suffix, _ in suffixes)
    return f"The project's files: {kinds}. Its folders: {', '.join(folders) or 'none'}."
