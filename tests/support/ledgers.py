"""Steps that fill a ledger."""

REVIEWED = {
    "contracts/vault.yaml": """
        code_contract:
          module: vault
          paths: ["src/vault/**"]
          invariants: [{text: Reviewed by a person, check: {human: true}}]
    """
}
OPENS_A_FILE = {"src/storage/cache.py": "open('keys')\n"}


def escalate(repo):
    """Leave US-1, on the branch `work`, waiting for a human."""
    repo.commit(REVIEWED)
    repo.change({"src/vault/keys.py": "SIZE = 8\n"})
    assert repo.judge("--record").code == 3
    return repo


def resolve(repo, choice, *flags):
    return repo.crewgate("resolve", "US-1", choice, "--reason", "Agreed", "--format=json", *flags)


def ask(repo, rule):
    return repo.crewgate("exception", "US-1", rule, "--reason", "It is a cache", "--format=json")


def _move_main(repo):
    repo.git("switch", "-q", "main")
    repo.commit({"NOTES.md": "Meanwhile\n"})


def _merge(repo):
    _move_main(repo)
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work")
    return repo.git("rev-parse", "HEAD")


def _fast_forward(repo):
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "work")
    return repo.git("rev-parse", "HEAD")


def _squash(repo):
    _move_main(repo)
    repo.git("merge", "-q", "--squash", "work")
    return repo.commit(message="Squashed")


def _rebase(repo):
    _move_main(repo)
    repo.git("cherry-pick", "main..work")
    return repo.git("rev-parse", "HEAD")


# Each brings `work` into `main`, and returns the last commit that it adds.
LANDINGS = {"merge": _merge, "fast-forward": _fast_forward, "squash": _squash, "rebase": _rebase}
