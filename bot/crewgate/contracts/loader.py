"""Builds the policy from a tree's `contracts/` folder, and from those that it extends."""

import hashlib
from collections.abc import Iterator, Sequence

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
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

    def __init__(self, files: dict[str, bytes], cache: Cache, copy: PinnedPolicy | None) -> None:
        self.files = files
        self.copy = copy
        self._cache = cache
        found = [path for path in SETTINGS_FILES if path in files]
        if len(found) > 1:
            raise ConfigError(self._label(found[1]), None, f"{found[0]} exists too; keep one")
        self.document = self._document(found[0] if found else SETTINGS_FILES[0])
        self.settings = self.document.validate(PolicyFile).pmo

    def contracts(self) -> Iterator[Document]:
        paths = sorted(self.files.keys() - SETTINGS_FILES)
        documents = (self._document(path) for path in paths if not is_system_file(path))
        return (document for document in documents if not _is_foreign(document))

    def _document(self, path: str) -> Document:
        return Document(self._label(path), self.files.get(path, b""), cache=self._cache)

    def _label(self, path: str) -> str:
        return f"{self.copy.commit[:10]}:{path}" if self.copy else path


def load_policy(
    tree: Snapshot, cache: Cache = no_cache, copies: Sequence[PinnedPolicy] | None = None
) -> Policy:
    """Raises ConfigError at the first fault.

    What the policy extends is fetched, unless `copies` is given: then it must be among those.
    """
    folders: list[_Folder] = []
    modules: dict[str, Module] = {}
    for folder in _folders(tree, cache, copies):
        folders.append(folder)
        for document in folder.contracts():
            module = load_module(document, tree)
            if twin := modules.get(module.name):
                problem = f"the module '{module.name}' already has a contract in {twin.file}"
                raise document.error(["code_contract", "module"], problem)
            modules[module.name] = module
    settings = _settings_of(folders)
    stated = next((folder for folder in folders if folder.settings.layers), folders[0])
    layers = layer_modules(settings.layers, modules, tree, stated.document)
    # The commit that `extends` names stands for all that is inherited.
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in folders[0].files.items()}
    pinned = tuple(folder.copy for folder in folders if folder.copy)
    policy = Policy(settings, (*modules.values(), *layers), digest(hashes), pinned)
    for module in modules.values():
        for pattern, sample in module.paths.samples().items():
            policy.require_single_owner(sample, shown_as=pattern)
    return policy


def load_settings(tree: Snapshot) -> Settings:
    """With what they inherit, whatever state the contracts are in."""
    return _settings_of(list(_folders(tree, no_cache, None)))


def _settings_of(folders: Sequence[_Folder]) -> Settings:
    settings = folders[-1].settings
    for folder in reversed(folders[:-1]):
        settings = merged(settings, folder.settings, folder.document)
    return settings


def _folders(
    tree: Snapshot, cache: Cache, copies: Sequence[PinnedPolicy] | None
) -> Iterator[_Folder]:
    """The tree's own, then each that is extended. Commit ids cannot form a cycle."""
    folder = _Folder(_read_sources(tree), cache, None)
    yield folder
    while extends := folder.settings.extends:
        copy, files = inherited(extends, folder.document, tree, copies)
        folder = _Folder(files, cache, copy)
        yield folder


def load_module(document: Document, tree: Snapshot) -> Module:
    contract = document.validate(ContractFile).code_contract
    return Module(
        name=contract.module,
        owner=contract.owner,
        paths=Globs(contract.paths or [_default_paths(contract.module, document, tree)]),
        paths_are_default=not contract.paths,
        interfaces=tuple(contract.interfaces),
        rules=tuple(_rules(contract, document)),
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
    taken = set(RESERVED_IDS)
    for key, prefix, entries in (
        ("invariants", "INV", contract.invariants),
        ("forbidden", "FORB", contract.forbidden),
    ):
        for index, entry in enumerate(entries):
            location = ("code_contract", key, index)
            rule_id = entry.id or f"{prefix}-{index + 1:02}"
            if rule_id in taken:
                raise document.error(location, f"the id {rule_id} is taken; give this rule another")
            taken.add(rule_id)
            forbidden = key == "forbidden"
            capability = bound_capability(entry.text, forbidden)
            yield Rule(
                id=rule_id,
                text=entry.text,
                forbidden=forbidden,
                check=entry.check or (Check(capability=capability) if capability else None),
                excepted=Globs(entry.except_),
                status=Status(entry.status),
                line=document.line(location),
                approvers=tuple(entry.approvers),
                approvals=entry.approvals,
            )
