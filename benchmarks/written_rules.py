"""How many sentences of projects' instructions become a rule that works.

    python benchmarks/written_rules.py CASES.yaml RESULTS.jsonl [--model M | --rulewarden]

A rule works if it refuses the case's violation and allows its look-alike. Whoever drafts sees
neither. Each result is saved as it comes, and a second run goes on from there.
`--rulewarden` needs `pip install rulewarden==0.1.1`. CASES.yaml lists, for each clone's path:

    - file: AGENTS.md
      says: Never use `any`     # words from the sentence
      bad: {path: a.ts, text: "let a: any;"}
      good: {path: a.ts, text: "let many;"}     # or a plain text: a commit's message
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import yaml

from crewgate.gate.examples import failed_examples
from crewgate.llm.model import SILENT, Connection, Tuning
from crewgate.llm.servers import Servers
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.starter.prose.drafting import rules_for
from crewgate.starter.prose.sentences import read_sentences
from crewgate.starter.prose.trial import module_of

say = partial(print, file=sys.stderr)


def text_of(tree, case):
    return tree.read(tree.entry(case["file"])).decode()


def sentence_of(tree, case):
    sentences = read_sentences(case["file"], text_of(tree, case))
    return next(each for each in sentences if case["says"] in each.text)


def by_crewgate(tree, cases, model):
    left, for_the_model = {sentence_of(tree, case): case for case in cases}, set()
    for sentence, entries in rules_for(list(left), tree, model, say):
        if model and not entries and sentence not in for_the_model:
            for_the_model.add(sentence)
            continue
        case = left.pop(sentence)
        refusing = [each for each in entries if refuses(tree, each, case["bad"])]
        is_quiet = not any(refuses(tree, each, case["good"]) for each in entries)
        stops = any(each.get("status") != "RESERVE" for each in refusing)
        yield case, outcome(entries, refusing, is_quiet, stops), entries
    yield from ((case, "no rule", []) for each, case in left.items() if each not in for_the_model)


def refuses(tree, entry, example):
    if (entry["check"].get("in") in ("commit", "subject")) != isinstance(example, str):
        return False
    module = module_of([entry | {"refuses": example, "allows": []}], tree)
    return not list(failed_examples(module, module.rules[0], tree))


def by_rulewarden(tree, cases):
    """It reads lines, so it gets every rule that it makes of the sentence's line."""
    from rulewarden.compile.compiler import compile_text
    from rulewarden.config import Config
    from rulewarden.engine.fixtures import qualify_rule
    from rulewarden.engine.loader import engine_context, prepare_rules
    from rulewarden.engine.schema import parse_rule

    def fires(rule, example):
        if isinstance(example, str):
            fixture = {"command": f"git commit -m {json.dumps(example)}", "content": example}
        else:
            status = "modified" if "was" in example else "added"
            status = "deleted" if "deleted" in example else status
            fixture = {"path": example["path"], "content": example.get("text", "") + "\n"}
            fixture |= {"status": status, "command": "true"}
        tried = parse_rule(rule | {"fixtures": {"fail": [fixture], "pass": [fixture]}})
        [prepared] = prepare_rules([tried], engine_context(config))
        return qualify_rule(config, prepared)[0].ok

    with tempfile.TemporaryDirectory() as folder:
        config = Config(root=Path(folder))
        for case in cases:
            place = f":L{sentence_of(tree, case).line}"
            made = compile_text(text_of(tree, case), case["file"], config).rules
            rules = [rule for rule in made if rule["source"].endswith(place)]
            refusing = [rule for rule in rules if fires(rule, case["bad"])]
            is_quiet = not any(fires(rule, case["good"]) for rule in rules)
            yield case, outcome(rules, refusing, is_quiet, stops=True), rules


def outcome(rules, refusing, is_quiet, stops):
    if not refusing:
        return "misses the violation" if rules else "no rule"
    if not is_quiet:
        return "refuses the look-alike"
    return "works" if stops else "works, as a reserve"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--rulewarden", action="store_true")
    options = parser.parse_args()
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text().splitlines()]
    done = {(row["clone"], row["file"], row["says"]) for row in rows}
    projects = yaml.safe_load(options.cases.read_text())
    with ExitStack() as stack:
        servers = Servers(Connection(timeout=3600), SILENT, stack)
        model = options.model and servers.model(options.model, None, Tuning())
        for clone, cases in projects.items():
            repository = stack.enter_context(Repository(options.cases.parent / clone))
            tree = CommitSnapshot(repository, repository.commit("HEAD"))
            left = [case for case in cases if (clone, case["file"], case["says"]) not in done]
            run = by_rulewarden if options.rulewarden else partial(by_crewgate, model=model)
            for case, result, rules in run(tree, left):
                row = {"clone": clone, "file": case["file"], "says": case["says"]}
                rows.append(row | {"outcome": result, "rules": rules})
                with options.results.open("a") as stream:
                    print(json.dumps(rows[-1]), file=stream)
    print(f"{len(rows)} of {sum(map(len, projects.values()))} sentences")
    for result, count in Counter(row["outcome"] for row in rows).most_common():
        print(f"{count:4}  {result}")


if __name__ == "__main__":
    main()
