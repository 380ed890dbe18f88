"""The ways to ask a model for one candidate fix. Each returns the files that it would change."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from crewgate.agents.conversation import Conversation
from crewgate.agents.edits.acceptance import accepted_changes, check_file, definitions
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.prompt.selection import Shown
from crewgate.agents.prompt.templates import render
from crewgate.agents.repair.edit_starts import EditStart
from crewgate.agents.repair.sites import Site
from crewgate.agents.repair.splicing import with_code, with_lines
from crewgate.agents.repair.task import Changes
from crewgate.agents.reply.actions import Refused, Write
from crewgate.agents.reply.parser import read_reply, without_thinking
from crewgate.agents.workspace import Workspace
from crewgate.llm.model import Message, Reply, Trim

_LINE_TOKENS = 100
_SENTENCE_TOKENS = 60
_FIRST_TEMPERATURE = 0.3
_LATER_TEMPERATURE = 0.9
_SENTENCE_END = re.compile(r"\n|```|(?<=[a-z`)])\. ")
_CLOSING_FENCE = re.compile(r"^```", re.MULTILINE)
_NEW_REPLY = re.compile(r"```|<{7}|[A-Z][a-z]*[ ,]")
_AFTER_THE_CODE = re.compile(r"^```\w*\n.*?^```\n+(?=(?:[A-Z][a-z]+ )(?:\S+ ){3})", re.S | re.M)


@dataclass
class Asker:
    """Builds the requests. Those for one function share a prefix, which the server can cache."""

    conversation: Conversation
    workspace: Workspace
    failure: str

    def function(self, site: Site, is_new: bool, miss: str = "") -> Changes:
        """Asks for the whole function. `miss` describes a failed candidate. Raises Refused."""
        lead = "" if miss else site.explanation
        return self._rewritten(site, f"{lead}Here is the corrected function", is_new, miss)

    def explained(self, site: Site, then: Callable[[], Changes]) -> Changes:
        """Asks for the bug's cause and cure, a sentence each. Later replies start with them."""
        said = ""
        for lead in ("The bug is that", ". To fix it, we need to"):
            reply = self._ask(site, said + lead, _SENTENCE_TOKENS, False, self._one_sentence)
            if self._starts_anew(reply.text):
                return self._read(site, reply)
            said += lead + reply.text.rstrip(".: ")
        site.explain(f"{said}. ")
        return then()

    def completed(self, site: Site, start: EditStart, is_new: bool) -> Changes:
        def trim(text: str) -> str | None:
            end = None if self._starts_anew(text) else start.end_of(text)
            return None if end is None else text[:end]

        prefill = site.explanation + start.prefill(site.listing)
        reply = self._ask(site, prefill, _LINE_TOKENS, is_new, trim)
        if reply.unfinished or self._starts_anew(reply.text):
            return self._read(site, reply)
        lines = start.applied(site.listing, reply.text)
        return self._vetted(site, with_lines(self._file(site), site.listing, lines))

    def _rewritten(self, site: Site, lead: str, is_new: bool, miss: str = "") -> Changes:
        """Asks for the function, and prefills the reply so that the model starts with its code."""

        def trim(text: str) -> str | None:
            end = (_AFTER_THE_CODE if self._starts_anew(text) else _CLOSING_FENCE).search(text)
            return text[: end.end()] if end else None

        listing = site.listing
        fence = f"```{listing.language if listing.is_whole else 'diff'}\n"
        if listing.is_whole and site.is_entered:  # otherwise the signature itself may be the bug
            fence += "".join(f"{line}\n" for line in listing.lines[: listing.signature + 1])
        most = min(200 + len(listing.text) // 2, self.conversation.model.context_tokens // 3)
        reply = self._ask(site, f"{lead}:\n{fence}", most, is_new, trim, miss)
        is_continued = not self._starts_anew(reply.text)
        return self._read(site, replace(reply, text=fence + reply.text) if is_continued else reply)

    def _ask(
        self, site: Site, prefill: str, tokens: int, is_new: bool, trim: Trim, miss: str = ""
    ) -> Reply:
        job = self.conversation.assignment
        module = job.policy.owned_by(job.agent)
        rules = [r for each in module if site.function.path in each.paths for r in each.rules]
        system = render("repair_system", job=job, rules=rules)
        task = render("repair", job=job, site=site, failure=self.failure, miss=miss)
        messages = [
            Message("system", job.persona.system_template.replace("{prompt}", system)),
            Message("user", job.persona.prompt_template.replace("{prompt}", task)),
            *([Message("assistant", prefill)] if prefill else []),
        ]
        temperature = _FIRST_TEMPERATURE if is_new else _LATER_TEMPERATURE
        if job.settings.temperature is not None:
            temperature = job.settings.temperature
        return self.conversation.ask(
            messages, job.settings.max_tokens or tokens, temperature, trim=trim
        )

    def _starts_anew(self, text: str) -> bool:
        """Whether the model ignored the prefill and wrote a whole reply, as on some servers."""
        first = text.partition("\n")[0].strip()
        return first in self.workspace.files or bool(_NEW_REPLY.match(text))

    def _one_sentence(self, text: str) -> str | None:
        end = None if self._starts_anew(text) else _SENTENCE_END.search(text)
        return text[: end.start()] if end else None

    def _read(self, site: Site, reply: Reply) -> Changes:
        """Reads a reply that holds the function, its whole file, or edits in any accepted form."""
        if reply.unfinished:
            raise Refused(f"The reply is unfinished: {reply.unfinished}.")
        path, job = site.function.path, self.conversation.assignment
        answer = read_reply(reply, self.workspace.files, path)
        own = [edit for edit in answer.edits if isinstance(edit, Write) and edit.path == path]
        known = definitions(path, self._file(site))
        if own and len(known) > 1 and known <= definitions(path, own[-1].text):
            own = []  # the whole file, in which another function may have changed
        shown = [Shown(path, "", whole=True, writable=True)]
        others = replace(answer, edits=[edit for edit in answer.edits if edit not in own])
        changes: dict[str, str | None] = {}
        if others.edits:
            changes = accepted_changes(others, Prompt([], shown, path), job, self.workspace)
        if own or not others.edits:
            code = own[-1].text if own else without_thinking(reply.text)
            changes |= self._vetted(site, with_code(self._file(site), site.listing, code))
        return changes

    def _file(self, site: Site) -> str:
        return self.workspace.text(site.function.path) or ""

    def _vetted(self, site: Site, text: str) -> dict[str, str | None]:
        path, old = self.workspace.writable(site.function.path), self._file(site)
        check_file(path, old, text, is_report=False)
        return {path: text} if text != old else {}
