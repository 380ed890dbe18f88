"""From the project's sentences to a contract."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from crewgate.contracts.policy import Policy, Rule
from crewgate.llm.model import Model, ModelUnavailable
from crewgate.records.change import Snapshot
from crewgate.repository.git import Repository
from crewgate.starter.layout import Layout
from crewgate.starter.prose.phrasings import known_rules
from crewgate.starter.prose.places import Places
from crewgate.starter.prose.proposing import proposed_rules
from crewgate.starter.prose.sentences import Sentence, sentences_of
from crewgate.starter.prose.trial import Draft, Entry, module_of, problems_of


@dataclass(frozen=True)
class WrittenRules:
    draft: Draft
    checked: list[Sentence]
    unchecked: list[Sentence]

    def document(self) -> dict[str, object]:
        rules = [each | {"refused": self.draft.refused_by(each)} for each in self.draft.entries]
        rest = [{"source": each.source, "text": each.text} for each in self.unchecked]
        return {"landings": self.draft.past.landings, "drafted": rules, "unchecked": rest}


def sentences_without_rules(tree: Snapshot, policy: Policy) -> list[Sentence]:
    cited = {rule.text for rule in _rules_of(policy)}
    return [sentence for sentence in sentences_of(tree) if sentence.text not in cited]


def draft_rules(
    repository: Repository,
    tree: Snapshot,
    policy: Policy,
    model: Model | None,
    say: Callable[[str], None],
) -> WrittenRules:
    found = dict(rules_for(sentences_without_rules(tree, policy), tree, model, say))
    meanings = [_meaning(rule) for rule in _rules_of(policy)]
    entries, checked = [], {}
    for sentence, rules in found.items():
        for entry in rules:
            # A project often says one thing twice, and one fault should be one finding.
            [rule] = _rules_of(Policy(modules=(module_of([entry], tree),)))
            if _meaning(rule) not in meanings:
                meanings.append(_meaning(rule))
                entries.append(entry)
                checked[sentence] = True
    unchecked = [sentence for sentence, rules in found.items() if not rules]
    return WrittenRules(Draft(entries, repository, tree, policy), list(checked), unchecked)


def _rules_of(policy: Policy) -> list[Rule]:
    return [rule for module in policy.modules for rule in (*module.rules, *module.rules_off)]


def _meaning(rule: Rule) -> object:
    return rule.check, rule.paths and rule.paths.patterns, rule.excepted.patterns, rule.tests


def rules_for(
    sentences: Sequence[Sentence], tree: Snapshot, model: Model | None, say: Callable[[str], None]
) -> Iterator[tuple[Sentence, list[Entry]]]:
    """Each sentence that gives an order. A later pair, from the model, replaces an empty one."""
    layout = Layout.of(tree)
    places_in = cache(lambda scope: Places(layout, scope))
    rest = []
    for sentence in sentences:
        cited = {"text": sentence.text, "source": sentence.source}
        known = [cited | rule for rule in known_rules(sentence, places_in(sentence.scope))]
        entries = [entry for entry in known if not problems_of(entry, tree)]
        if entries or sentence.is_directive:
            rest += [] if entries else [sentence]
            yield sentence, entries
    try:
        for number, pair in enumerate(proposed_rules(model, rest, tree) if model else (), 1):
            say(f"{number} of {len(rest)} sentences")
            yield pair
    except ModelUnavailable as error:
        say(f"warning: {error}. Run this again for the rest")
