"""The ways to ask a model for one candidate fix. Each returns the files that it would change."""

import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from crewgate.agents.edits.acceptance import accepted_changes, check_file, definitions
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.prompt.selection import Shown
from crewgate.agents.repair.listing import EditStart, Listing
from crewgate.agents.repair.sites import Site
from crewgate.agents.reply.actions import Refused, Write
from crewgate.agents.reply.parser import read_reply, without_thinking
from crewgate.agents.task.asking import render
from crewgate.agents.task.assignment import Changes
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis.code.symbols import Symbol, symbols_in
from crewgate.llm.model import Message, Reply, Trim

_LINE_TOKENS = 100
_SENTENCE_TOKENS = 60
_FIRST_TEMPERATURE = 0.3
_LATER_TEMPERATURE = 0.9
_SENTENCE_END = re.compile(r"\n|```|(?<=[a-z`)])\. ")
_CLOSING_FENCE = re.compile(r"^```", re.MULTILINE)
_NEW_REPLY = re.compile(r"```|<{7}|[A-Z][a-z]*[ ,]")
_AFTER_THE_CODE = re.compile(r"^```\w*\n.*?^```\n+(?=(?:[A-Z][a-z]+ )(?:\S+ ){3})", re.S | re.M)
_IMPORT = re.compile(r"^(?:from [\w.]+ )?import [^(\\{\n]*(?:\{.*)?$", re.MULTILINE)
_IMPORT_START = re.compile(r"(?:from (?!__future__)\S+ )?import ")
_NAME = re.compile(r"(?<![\w.$])[^\W\d][\w$]*")
_MODULE_USE = re.compile(r"(?<![\w.$'\"])([a-z]\w*)\.[^\W\d]")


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


def with_code(file: str, listing: Listing, code: str) -> str:
    """The file with its function replaced from `code`, which may hold more. Raises Refused."""
    function, code = listing.function, textwrap.dedent(code)
    defined = symbols_in(function.path, code)
    if not defined and listing.language != "python":  # a method parses only inside a class
        defined = symbols_in(function.path, f"class Some {{\n{code}\n}}")
    versions = [each for each in defined if each.short_name == function.short_name]
    exact = [each for each in versions if each.name == function.name]
    if not (versions := exact or versions):
        raise Refused(f"The reply does not hold a valid {function.short_name}.")
    lines = listing.code_of(versions[-1].text)
    if not lines[0].startswith("@"):  # models leave decorators out
        lines[:0] = listing.lines[: listing.signature]
    return with_lines(file, listing, lines, _IMPORT.findall(code), defined)


def with_lines(
    file: str,
    listing: Listing,
    lines: Sequence[str],
    imports: Sequence[str] = (),
    helpers: Sequence[Symbol] = (),
) -> str:
    """The file with `lines` in place of the listing's, and with the imports and helpers added."""
    function = listing.function
    mark, ending = "\ufeff" * file.startswith("\ufeff"), "\r\n" if "\r\n" in file else "\n"
    rows = file.removeprefix(mark).split(ending)
    rows[function.first - 1 : function.last] = new = listing.changed_to(lines)
    known = symbols_in(function.path, file)
    top = min(each.first for each in known) - 1
    outside = "\n".join([*rows[:top], *filter(_IMPORT_START.match, rows)])
    bound = {*_NAME.findall(outside), *(each.short_name for each in known)}
    missing = set(_NAME.findall("\n".join(new))) - set(_NAME.findall(function.text)) - bound
    added = [each.text for each in helpers if each.name in missing]
    at = min(each.first for each in known if function.first in each.lines) - 1
    if added and not rows[at][:1].isspace():
        rows[at:at] = "\n\n".join([*added, ""]).split("\n")[:-1]
    needed = [each for each in imports if missing.intersection(_NAME.findall(each)[1:])]
    if listing.language == "python":
        modules = missing.intersection(_MODULE_USE.findall("\n".join(new)), sys.stdlib_module_names)
        written = set(_NAME.findall("\n".join([*needed, *filter(_is_import, new)])))
        assigned = set(re.findall(r"(\w+) *(?:=(?!=)|\bin\b)", "\n".join(new)))
        needed += [f"import {name}" for name in sorted(modules - written - assigned)]
    at = next((at for at, row in enumerate(rows[:top]) if _IMPORT_START.match(row)), top)
    rows[at:at] = [*needed, ""] if needed and at == top else needed
    return mark + ending.join(rows)


def _is_import(line: str) -> bool:
    return bool(_IMPORT_START.match(line.lstrip()))
