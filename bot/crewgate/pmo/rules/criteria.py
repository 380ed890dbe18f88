"""NOT-DONE: each thing that a story asks for has its evidence."""

from crewgate.pmo.case import Case


def cited_tests(case: Case) -> list[str]:
    """The tests that the sandbox must try with the change and without it."""
    claims = (claim for each in case.dossier.deliveries for claim in each.claims or ())
    return sorted({claim.proof for claim in claims if claim.proof})
