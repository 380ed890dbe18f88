"""The built-in rules. A new one is a file in `pmo/rules/`, and a row here."""

from typing import Literal, NamedTuple

# When a rule's code is loaded and applied. All but "always" leave out `judge --all`.
Scope = Literal["always", "any change", "agents' changes", "listed interfaces", "stories", "proofs"]


class BuiltInRule(NamedTuple):
    text: str  # part of what a decision is bound to: changing it makes approvals lapse
    code: str  # "module:name" in `pmo/rules/`: a function from a Case to findings, or a FileRule
    scope: Scope = "any change"


BUILT_IN_RULES = {
    "PERIMETER": BuiltInRule(
        "An agent changes nothing outside its perimeter", "boundaries:perimeter"
    ),
    "SHARED-FILE": BuiltInRule("No file is changed by two agents", "boundaries:shared_file"),
    "SYNTHESIS": BuiltInRule(
        "A merge adds nothing to what Git merges by itself", "boundaries:synthesis"
    ),
    "POLICY": BuiltInRule("A change to the rules is a human's decision", "governance:policy"),
    "DEAD-RULE": BuiltInRule(
        "Every contract is read, and covers the files that it is meant for",
        "dead:dead_rules",
        "always",
    ),
    "CHANGE": BuiltInRule(
        "The change as a whole keeps to the policy's `changes`", "changes:change_rules"
    ),
    "LEDGER": BuiltInRule("Only the PMO writes verdicts", "governance:ledger"),
    "CHECK": BuiltInRule(
        "Every required command passes on the judged tree", "evidence:required_checks", "always"
    ),
    "MERGE": BuiltInRule("A change merges into its base without conflict", "evidence:merge"),
    "SECRET": BuiltInRule("No commit adds a key or a token", "secrets:Secrets"),
    "INTERFACE": BuiltInRule(
        "A listed interface keeps working for its callers and implementers",
        "interface.rule:interfaces",
        "listed interfaces",
    ),
    "UNREADABLE": BuiltInRule(
        "Source under content rules can be analysed", "content:ContentRules", "always"
    ),
    "TEST-WEAKENED": BuiltInRule(
        "Tests demand no less than they did", "weakened.rule:WeakenedTests"
    ),
    "PLACEHOLDER": BuiltInRule(
        "Working code does not give way to an elision or a stub",
        "placeholder:Placeholders",
        "agents' changes",
    ),
    "OVERFIT": BuiltInRule(
        "Code does not give its tests their answers, or ask whether it is under test",
        "overfit.rule:Overfitting",
        "agents' changes",
    ),
    "SUPPRESSION": BuiltInRule(
        "Lint and type errors are mended, not silenced",
        "silenced:Suppressions",
        "agents' changes",
    ),
    "DEPENDENCY": BuiltInRule(
        "A new third-party package is a human's decision",
        "dependencies:Dependencies",
        "agents' changes",
    ),
    "DAMAGE": BuiltInRule(
        "A changed file still parses, and has no conflict markers or garbled characters",
        "damage:DamagedFiles",
        "agents' changes",
    ),
    "BAD-EDIT": BuiltInRule(
        "An edit does nothing to a file by accident, and leaves nothing of its tool in it",
        "bad_edits:BadEdits",
        "agents' changes",
    ),
    "STILL-USED": BuiltInRule(
        "A definition is not removed while other code uses it",
        "damage:Removals",
        "agents' changes",
    ),
    "ARTIFACT": BuiltInRule(
        "Installed packages, caches and compiled files are not committed",
        "paths:artifacts",
        "agents' changes",
    ),
    "MIGRATION": BuiltInRule(
        "A change to an existing migration is a human's decision",
        "migrations:migrations",
        "agents' changes",
    ),
    "GENERATED": BuiltInRule(
        "A generated file changes only with its source",
        "generated:GeneratedFiles",
        "agents' changes",
    ),
    "SAFEGUARD": BuiltInRule(
        "What protects users and their data stays on", "safeguards:Safeguards", "agents' changes"
    ),
    "SWALLOWED-ERROR": BuiltInRule(
        "Errors are handled or passed on, not discarded",
        "silenced:SwallowedErrors",
        "agents' changes",
    ),
    "CHECK-WEAKENED": BuiltInRule(
        "Lint, type and coverage checks are not loosened",
        "loosened:loosened_checks",
        "agents' changes",
    ),
    "CONFLICT": BuiltInRule("Questions and conflicts go to a human", "dossier:conflict"),
    "INCOMPLETE": BuiltInRule("The crew finishes every task", "dossier:incomplete"),
    "DOUBTFUL-FIX": BuiltInRule(
        "A bug's fix mends the inputs like its example, and leaves the others as they were",
        "story:doubtful_fix",
        "stories",
    ),
    "NOT-DONE": BuiltInRule(
        "Each thing that the story asks for has its evidence", "story:story_is_done", "stories"
    ),
    "UNPROVEN": BuiltInRule(
        "Tests and acceptance commands fail without the change, and when it is broken",
        "proof:tests_pin_the_change",  # NOT-DONE's code finds those of acceptance commands
        "proofs",
    ),
}

# A contract's rule cannot take these ids. It may take the others, as stored contracts already do.
RESERVED_IDS = (
    *("PERIMETER", "SHARED-FILE", "SYNTHESIS", "POLICY", "LEDGER", "CHECK", "SECRET", "INTERFACE"),
    *("UNREADABLE", "TEST-WEAKENED", "PLACEHOLDER", "SUPPRESSION", "DEPENDENCY", "CONFLICT"),
    "INCOMPLETE",
)
