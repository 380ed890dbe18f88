"""Tells a coding agent's work by the marks that `coding_agents.json` lists."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crewgate.records.change import Commit

ANY_AGENT = "coding-agent"

# Anywhere in the message: a squashed commit holds those of all its parts.
_CO_AUTHOR = re.compile(r"^[ \t*]*co-authored-by:([^<\n]*)<([^>\n]*)>", re.MULTILINE)
_CREDIT = re.compile(
    r"^[^\w\n]{0,8}(?:this (?:pr|pull request|commit|change) was )?"
    r"(?:(?:ai[ -])?(?:generated|made|assisted)[ -](?:with|by):? \[?"
    r"|ai[ -](?:assisted|generated|tool)[^\w\n]{1,4}(?:tool: )?)(.*)",
    re.MULTILINE,
)


class Marks(NamedTuple):
    """What one agent leaves on its work. Case is ignored."""

    emails: Sequence[str] = ()  # of an author or a co-author
    # Of the forge's account: a pull request's author, or the LOGIN of
    # 123+LOGIN@users.noreply.github.com. None is a name that a person may bear.
    logins: Sequence[str] = ()
    suffixes: Sequence[str] = ()  # of an author's name
    # As in "Generated with PRODUCT" or "Assisted-by: PRODUCT". A "]" ends a Markdown link's text.
    products: Sequence[str] = ()
    trailers: Sequence[str] = ()  # keys that only this agent writes
    branches: Sequence[str] = ()  # regular expressions for the start of a branch's name


@cache
def known_agents() -> dict[str, Marks]:
    text = Path(__file__).with_suffix(".json").read_text(encoding="utf-8").lower()
    return {name: Marks(**marks) for name, marks in json.loads(text).items()}


def agent_of_commit(commit: Commit) -> str | None:
    """Of several, the author, and then the first that the message names."""
    message = commit.message.lower()
    people = [(commit.author_name.lower(), commit.author_email.lower())]
    for name, email in [*people, *_CO_AUTHOR.findall(message)]:
        if agent := _agent_of_identity(name.strip(), email.strip()):
            return agent
    credits = _CREDIT.findall(message)
    for agent, marks in known_agents().items():
        if any(key in commit.trailers for key in marks.trailers) or any(
            _starts_with_word(credit, product) for credit in credits for product in marks.products
        ):
            return agent
    return None


def agent_of_login(login: str) -> str | None:
    agents = known_agents().items()
    return next((agent for agent, marks in agents if login.lower() in marks.logins), None)


def agent_of_branch(branch: str, commits: Iterable[Commit]) -> str | None:
    """People put their own names on branches too: `devin/login` by Devin Smith is a person's."""
    for agent, marks in known_agents().items():
        if any(re.match(start, branch.lower()) for start in marks.branches):
            return None if any(_is_by_namesake(commit, agent) for commit in commits) else agent
    return None


def _agent_of_identity(name: str, email: str) -> str | None:
    for agent, marks in known_agents().items():
        if email in marks.emails or name.endswith(tuple(marks.suffixes)):
            return agent
    account, _, host = email.partition("@")
    login = account.rpartition("+")[2] if host.startswith("users.noreply.") else ""
    return agent_of_login(login) or (agent_of_login(name) if name.endswith("[bot]") else None)


def _is_by_namesake(commit: Commit, agent: str) -> bool:
    name, email = commit.author_name.lower(), commit.author_email.lower()
    bears_it = any(word.startswith(agent) for word in [*name.split(), email])
    return bears_it and not _agent_of_identity(name, email)


def _starts_with_word(text: str, word: str) -> bool:
    return text.startswith(word) and not text[len(word) :][:1].isalnum()
