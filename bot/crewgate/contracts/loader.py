"""Builds the policy from a tree's `contracts/` folder, and from those that it extends."""

import hashlib
from collections.abc import Iterator, Sequence

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, Faults
from crewgate.base.lazy import Cache, no_cache
from crewgate.base.text import digest
from crewgate.contracts.globs import Globs, literal_glob
from crewgate.contracts.inheritance import inherited, merged
from crewgate.contracts.layers import layer_modules
from crewgate.contracts.models import (
    Check,
    CodeContract,
    ContractFile,
    PolicyFile,
    Settings,
)
from crewgate.contracts.phrases import bound_capability
from crewgate.contracts.policy import Module, Policy, Rule, is_contract_path
from crewgate.contracts.unread import is_system_file
from crewgate.records.base import Status
from crewgate.records.change import Snapshot
from crewgate.records.pinned import PinnedPolicy
from crewgate.records.rules import RESERVED_IDS

SETTINGS_FILES = ("contracts/pmo.yaml", "contracts/pmo.yml")
# API and data contracts often live in a folder of the same name.
_FOREIGN_KEYS = {"openapi", "swagger", "asyncapi", "apiVersion", "dataContractSpecification"}


class _Folder:
    """One `contracts/` folder: the tree's own, or the copy of one that it extends."""

    def __init__(
        self, files: dict[str, bytes], cache: Cache, copy: PinnedPolicy | None, faults: Faults
    ) -> None:
        self.files = files
        self.copy = copy
        self._cache = cache
        self._faults = faults
        found = [path for path in SETTINGS_FILES if path in files]
        if len(found) > 1:
            raise ConfigError(self._label(found[1]), None, f"{found[0]} exists too; keep one")
        self.settings = Settings()
        with faults.noted():
            self.document = self._document(found[0] if found else SETTINGS_FILES[0])
            self.settings = self.document.validate(PolicyFile).pmo

    def contracts(self) -> list[Document]:
        documents = []
        for path in sorted(self.files.keys() - SETTINGS_FILES):
            with self._faults.noted():
                documents += [] if is_system_file(path) else [self._document(path)]
        return [document for document in documents if not _is_foreign(document)]

    def _document(self, path: str) -> Document:
        return Document(self._label(path), self.files.get(path, b""), cache=self._cache)

    def _label(self, path: str) -> str:
        return f"{self.copy.commit[:10]}:{path}" if self.copy else path


def load_policy(
    tree: Snapshot, cache: Cache = no_cache, copies: Sequence[PinnedPolicy] | None = None
) -> Policy:
    """Raises ConfigError, which holds every fault of the files.

    What the policy extends is fetched, unless `copies` is given: then it must be among those.
    """
    faults = Faults()
    folders = list(_folders(tree, cache, copies, faults))
    modules: dict[str, Module] = {}
    for document in (each for folder in folders for each in folder.contracts()):
        with faults.noted():
            module = load_module(document, tree)
            if twin := modules.get(module.name):
                problem = f"the module '{module.name}' already has a contract in {twin.file}"
                raise document.error(["code_contract", "module"], problem)
            modules[module.name] = module
    faults.raise_any()
    settings = _settings_of(folders)
    stated = next((folder for folder in folders if folder.settings.layers), folders[0])
    layers = layer_modules(settings.layers, modules, tree, stated.document)
    # The commit that `extends` names stands for all that is inherited.
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in folders[0].files.items()}
    pinned = tuple(folder.copy for folder in folders if folder.copy)
    policy = Policy(settings, (*modules.values(), *layers), digest(hashes), pinned)
    for module in modules.values():
        for pattern, sample in module.paths.samples().items():
            with faults.noted():
                policy.require_single_owner(sample, shown_as=pattern)
    faults.raise_any()
    return policy


def load_settings(tree: Snapshot) -> Settings:
    """With what they inherit, whatever state the contracts are in."""
    faults = Faults()
    folders = list(_folders(tree, no_cache, None, faults))
    faults.raise_any()
    return _settings_of(folders)


def _settings_of(folders: Sequence[_Folder]) -> Settings:
    settings = folders[-1].settings
    for folder in reversed(folders[:-1]):
        settings = merged(settings, folder.settings, folder.document)
    return settings


def _folders(
    tree: Snapshot, cache: Cache, copies: Sequence[PinnedPolicy] | None, faults: Faults
) -> Iterator[_Folder]:
    """The tree's own, then each that is extended. Commit ids cannot form a cycle."""
    folder = _Folder(_read_sources(tree), cache, None, faults)
    yield folder
    while extends := folder.settings.extends:
        copy, files = inherited(extends, folder.document, tree, copies)
        folder = _Folder(files, cache, copy, faults)
        yield folder


def load_module(document: Document, tree: Snapshot) -> Module:
    contract = document.validate(ContractFile).code_contract
    rules = list(_rules(contract, document))
    return Module(
        name=contract.module,
        owner=contract.owner,
        paths=Globs(contract.paths or [_default_paths(contract.module, document, tree)]),
        paths_are_default=not contract.paths,
        interfaces=tuple(contract.interfaces),
        rules=tuple(rule for rule in rules if rule.is_on),
        rules_off=tuple(rule for rule in rules if not rule.is_on),
        file=document.path,
        line=document.line(["code_contract", "paths"]),
        approvers=tuple(contract.approvers),
        approvals=contract.approvals,
    )


def _read_sources(tree: Snapshot) -> dict[str, bytes]:
    folder = tree.entry("contracts")
    if folder and (folder.is_symlink or folder.is_submodule):
        raise ConfigError("contracts", None, "must be a plain folder, not a link or a submodule")
    sources = {}
    for path, entry in sorted(tree.files("contracts").items()):
        if is_contract_path(path) and not is_system_file(path):
            if not entry.is_file:
                raise ConfigError(path, None, "a contract must be a plain file, not a link")
            sources[path] = tree.read(entry)
    return sources


def _is_foreign(document: Document) -> bool:
    keys = set(document.value) if isinstance(document.value, dict) else set()
    return "code_contract" not in keys and not keys.isdisjoint(_FOREIGN_KEYS)


def _default_paths(module: str, document: Document, tree: Snapshot) -> str:
    names = sorted({module, module.replace("-", "_")})
    folders = [folder for folder in tree.folders() if folder.rpartition("/")[2] in names]
    if len(folders) == 1:
        return f"{literal_glob(folders[0])}/**"
    named = " or ".join(names)
    problem = f"no folder is named {named}"
    if folders:
        problem = f"several folders are named {named} ({', '.join(folders[:5])})"
    raise document.error(["code_contract", "module"], f"{problem}; give the module's 'paths'")


def _rules(contract: CodeContract, document: Document) -> Iterator[Rule]:
    taken, faults = set(RESERVED_IDS), Faults()
    for key, prefix, entries in (
        ("invariants", "INV", contract.invariants),
        ("forbidden", "FORB", contract.forbidden),
    ):
        for index, entry in enumerate(entries):
            location = ("code_contract", key, index)
            rule_id = entry.id or f"{prefix}-{index + 1:02}"
            if rule_id in taken:
                problem = f"the id {rule_id} is taken; give this rule another"
                faults.append(document.error(location, problem))
            taken.add(rule_id)
            forbidden = key == "forbidden"
            capability = bound_capability(entry.text, forbidden)
            yield Rule(
                id=rule_id,
                text=entry.text,
                forbidden=forbidden,
                check=entry.check or (Check(capability=capability) if capability else None),
                excepted=Globs(entry.except_),
                status=Status.NON_CONFORME if entry.status == "OFF" else Status(entry.status),
                line=document.line(location),
                approvers=tuple(entry.approvers),
                approvals=entry.approvals,
                is_on=entry.status != "OFF",
                paths=Globs(entry.paths) if entry.paths else None,
                tests=entry.tests,
                for_agents=entry.applies_to == "agents",
                source=entry.source,
                refuses=tuple(entry.refuses),
                allows=tuple(entry.allows),
            )
    faults.raise_any()
