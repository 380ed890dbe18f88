"""GitHub's environments, whose secrets only chosen branches' workflows can read."""

from itertools import count

from github.PublicKey import encrypt

from crewgate.forge.api.client import ForgeError
from crewgate.forge.api.forge import Forge, ignoring, part

VARIABLE = "CREWGATE_ENVIRONMENT"  # the workflow's jobs that write run in the one that it names
_DEFAULT = "crewgate"
_PAGE = 30  # the most that GitHub gives of variables


def store_secret(forge: Forge, branch: str, name: str, value: str) -> None:
    """In crewgate's environment, which is made for `branch` alone unless it is there."""
    api, root = forge._api, forge._root
    chosen = _chosen(forge)
    environment = chosen or _DEFAULT
    path = f"{root}/environments/{part(environment)}"
    _admit_only(forge, path, environment, branch)
    with ignoring(404):
        api.get(f"{path}/secrets/{name}")
        raise ForgeError(
            f"the environment {environment} already holds {name}: list its public key under "
            "`signers`, or delete that secret and run this again"
        )
    lock = api.get(f"{path}/secrets/public-key")
    sealed = {"encrypted_value": encrypt(lock["key"], value), "key_id": lock["key_id"]}
    if not chosen:
        fields = {"name": VARIABLE, "value": environment}
        api.create(f"{root}/actions/variables", fields, lambda: _chosen(forge))
    api.send("PUT", f"{path}/secrets/{name}", sealed)


def _chosen(forge: Forge) -> str | None:
    with ignoring(404):
        return str(forge._api.get(f"{forge._root}/actions/variables/{VARIABLE}")["value"])
    with ignoring(404, 422):  # a person's repository has no organisation
        path = f"{forge._root}/actions/organization-variables"
        for page in count(1):
            found = forge._api.get(path, per_page=_PAGE, page=page)
            values = {row["name"]: str(row["value"]) for row in found["variables"]}
            if VARIABLE in values or page * _PAGE >= found["total_count"]:
                return values.get(VARIABLE)
    return None


def _admit_only(forge: Forge, path: str, environment: str, branch: str) -> None:
    api, found = forge._api, None
    with ignoring(404):
        found = api.get(path)
    if found is None:
        by_name = {"protected_branches": False, "custom_branch_policies": True}
        found = api.send("PUT", path, {"deployment_branch_policy": by_name})
    if (found.get("deployment_branch_policy") or {}).get("custom_branch_policies"):
        policies = f"{path}/deployment-branch-policies"

        def admitted() -> set[str]:
            return {row["name"] for row in api.get(policies)["branch_policies"]}

        if not admitted():
            api.create(policies, {"name": branch, "type": "branch"}, admitted)
        if {name for name in admitted() if not name.startswith("gh-readonly-queue/")} == {branch}:
            return
    raise ForgeError(f"the environment {environment} must admit only {branch}: mend its settings")
