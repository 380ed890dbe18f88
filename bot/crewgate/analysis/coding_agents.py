"""Tells a coding agent's work by the marks that `coding_agents.json` lists."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crewgate.base.lazy import lazy_regex
from crewgate.records.change import Commit

ANY_AGENT = "coding-agent"

# Anywhere in the message: a squashed commit holds those of all its parts.
_CO_AUTHOR = lazy_regex(r"^[ \t*]*(?:co-authored|assisted)-by:([^<\n]*)<([^>\n]*)>", re.MULTILINE)
_CREDIT = lazy_regex(
    r"(?im)^(?!(?<=[\w,]\n)(?-i:[a-z]+ ))"  # not the rest of a wrapped sentence
    r"(?:[^\w\n]|_){0,8}(?:this (?:(?:pr|pull request|commit|change|patch|code) )?was )?"
    r"(?:(?:ai[ -])?(?:generated|made|assisted|written|authored|created|implemented)"
    r"[ -](?:with|by|using):? \[?|ai[ -](?:assisted|generated|tool)[^\w\n]{1,4}(?:tool: )?)(.*)"
)
# The commit that GitHub makes of an accepted review suggestion, or that part of a squashed one.
_SUGGESTION = (
    r"(?m)^(?:\* )?(?:apply suggestions? from .*|update \S+)\n\s*((?:co-authored-by:.*\s*)+)"
)


class Marks(NamedTuple):
    """What one agent leaves on its work. Case is ignored."""

    emails: Sequence[str] = ()  # of an author or a co-author
    # Of the forge's account: a pull request's author, or the LOGIN of
    # 123+LOGIN@users.noreply.github.com. None is a name that a person may bear.
    logins: Sequence[str] = ()
    suffixes: Sequence[str] = ()  # of an author's name
    reviewers: Sequence[str] = ()  # ID+LOGIN of accounts that only suggest changes to people
    # Regular expressions, as in "Generated with PRODUCT" or "Assisted-by: MODEL via PRODUCT".
    # A "]" ends a Markdown link's text.
    products: Sequence[str] = ()
    trailers: Sequence[str] = ()  # keys that only this agent writes
    branches: Sequence[str] = ()  # regular expressions for the start of a branch's name


@cache
def known_agents() -> dict[str, Marks]:
    text = Path(__file__).with_suffix(".json").read_text(encoding="utf-8").lower()
    return {name: Marks(**marks) for name, marks in json.loads(text).items()}


def agent_of_commit(commit: Commit) -> str | None:
    """Of several, the author, and then the first that the message names."""
    message = commit.message.replace("\r\n", "\n")
    author = (commit.author_name.lower(), commit.author_email.lower())
    for name, email in [author, *_co_authors(message.lower())]:
        if agent := _agent_of_identity(name.strip(), email.strip()):
            return agent
    credits = _credits(message)
    for agent, marks in known_agents().items():
        if any(key in commit.trailers for key in marks.trailers) or any(
            re.match(rf"(?:{product})(?![^\W_])", credit)
            for credit in credits
            for product in marks.products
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


def _co_authors(message: str) -> Iterator[tuple[str, str]]:
    """Less those whose only part is a review suggestion that the author accepted."""
    parts = message.partition("\n---------")[0]  # below this line, a squash repeats every co-author
    for name, email in _CO_AUTHOR.findall(message):
        account = email.partition("@")[0]
        if any(account in marks.reviewers for marks in known_agents().values()):
            continue
        suggestions = "".join(re.findall(_SUGGESTION, parts)) if "[bot]" in account else ""
        if not 0 < suggestions.count(email) == parts.count(email):
            yield name, email


def _credits(message: str) -> list[str]:
    """The words that follow each "Written by" and its like."""
    return [name for line in _CREDIT.findall(message) for name in line.lower().split(" via ")]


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
