"""Steps that fill a ledger, and ways to tamper with one."""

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
