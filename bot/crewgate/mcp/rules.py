"""Lets the user's own coding agent write rules for the project's sentences, and try them."""

from crewgate.base.documents import Document
from crewgate.base.errors import CrewgateError
from crewgate.base.structs import as_list
from crewgate.contracts.loader import load_policy
from crewgate.mcp.views import View
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.prose.drafting import sentences_without_rules
from crewgate.starter.prose.proposing import guide
from crewgate.starter.prose.trial import Draft, problems_of


def unchecked_sentences(repository: Repository) -> View:
    tree = WorkTreeSnapshot(repository)
    sentences = [
        {"text": each.text, "source": each.source, "heading": each.heading, "paths": each.scope}
        for each in sentences_without_rules(tree, load_policy(tree))
        if each.is_directive
    ]
    step = "call try_rules; give each rule its sentence's `text` and `source`, unchanged"
    return {"sentences": sentences, "how_to_write_a_rule": guide(), "next": step}


def try_rules(repository: Repository, text: str) -> View:
    tree, entries = WorkTreeSnapshot(repository), as_list(Document("rules_yaml", text).value)
    if not all(isinstance(entry, dict) and entry for entry in entries):
        raise CrewgateError("give a list of rules, each a mapping with text, check and examples")
    tried = [(entry, problems_of(entry, tree)) for entry in entries]
    sound = [entry for entry, problems in tried if not problems]
    draft = Draft(sound, repository, tree, load_policy(tree))
    return {
        "failed": [{"text": entry.get("text"), "problems": why} for entry, why in tried if why],
        "contract": draft.text() if sound else None,
        "next": f"mend what failed. Then give the user the contract, to save as {draft.path}",
    }
