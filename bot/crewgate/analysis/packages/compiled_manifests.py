"""The packages that Cargo, Go, Maven and Gradle files declare."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from crewgate.analysis.files.settings import at, read_toml, read_xml, strings, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages.names import Manifest

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")
_GO_MAJOR_VERSION = r"[/.]v\d+$"
_GRADLE_COMMENT = r"""("(?:\\.|[^"\\\n])*+"|'[^'\n]*+')|//.*|/\*(?s:.*?)(?:\*/|\Z)"""
_GRADLE_COORDINATES = (
    r"""(?:\b(?:api|classpath|kapt|ksp|platform|enforcedPlatform|force|dependency|mavenBom|compile|runtime"""
    r"""|\w*(?:[iI]mplementation|Api|Only|[pP]rocessor|Compile|Desugaring|Plugins))\s*+\(?|["'],)\s*+"""
    r"""(?:["']([\w.-]+\.[\w.-]+|[a-z][\w-]+):([\w.-]+)(?::([^"'\n]*))?["']"""
    r"""|group *[:=] *["']([\w.-]+)["'],\s*name *[:=] *["']([\w.-]+)["']"""
    r"""(?:,\s*version *[:=] *["']([^"'\n]*))?)"""
)
_GRADLE_PLUGIN = r"""\bid *\(? *["']([\w.-]+)["'] *\)? *\.?version *\(? *["']([^"'\n]*)"""


def cargo(source: Source) -> Manifest:
    document = read_toml(source.text)
    holders = (document, table(document, "workspace"), *table(document, "target").values())
    versions, local = {}, set()
    for section in (table(holder, key) for holder in holders for key in _CARGO_SECTIONS):
        for key, entry in section.items():
            name = _crate(str(at(entry, "package") or key))
            if at(entry, "path"):
                local.add(name)
            elif not at(entry, "workspace"):  # which the workspace's own file declares
                versions[name] = "".join(strings(at(entry, "version") or entry))
    own = next(map(_crate, strings(at(document, "package", "name"))), None)
    return Manifest("cargo", frozenset(versions), own, frozenset(local), versions=versions)


def go_mod(source: Source) -> Manifest:
    versions: dict[str, str] = {}
    replaced: dict[str, str] = {}
    local, indirect, own, block = set(), set(), None, ""
    for line in source.text.split("\n"):
        words = line.partition("//")[0].replace('"', "").replace("(", " (").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        verb, *rest = [block, *words] if block else words or [""]
        if verb == "module" and rest:
            own = _go_module(rest[0])
        elif verb == "require" and len(rest) > 1 and re.search(r"// *indirect", line):
            indirect.add(_go_module(rest[0]))
        elif verb == "require" and len(rest) > 1:
            name = _go_module(rest[0])
            versions[name] = " || ".join(filter(None, [versions.get(name), rest[1]]))
        elif verb == "replace" and "=>" in rest[:-1]:
            target, *version = rest[rest.index("=>") + 1 :]
            if target.startswith((".", "/")):
                local.add(_go_module(rest[0]))
            else:
                versions.setdefault(_go_module(target), "")
                replaced[_go_module(target)] = "".join(version)
    # What another package brought in is nobody's choice, and no news once it is used directly.
    known = frozenset(local | indirect)
    return Manifest("go", frozenset(versions) - local, own, known, versions=versions | replaced)


def maven(source: Source) -> Manifest:
    root = read_xml(source)
    group = (root.findtext("{*}groupId") or root.findtext("{*}parent/{*}groupId") or "").strip()
    values = {
        element.tag.rpartition("}")[2]: element.text or ""
        for element in root.findall("{*}properties/*")
    }
    values |= {"project.groupId": group, "project.parent.groupId": group}

    def read(element: "Element", tag: str) -> str:
        text = element.findtext(f"{{*}}{tag}") or ""
        return re.sub(r"\$\{([^}]*)\}", lambda match: values.get(match[1], match[0]), text).strip()

    versions: dict[str, str] = {}
    for tag in ("parent", "dependency", "plugin", "extension", "path"):
        for node in root.iterfind(f".//{{*}}{tag}[{{*}}artifactId]"):
            if read(node, "groupId") not in ("", "org.apache.maven.plugins"):  # Maven's own
                name = f"{read(node, 'groupId')}:{read(node, 'artifactId')}"
                versions[name] = read(node, "version") or versions.get(name, "")
    own = f"{group}:{read(root, 'artifactId')}"
    has_modules = root.find(".//{*}modules") is not None
    return Manifest("maven", frozenset(versions), own, frozenset(), has_modules, versions)


def gradle(source: Source) -> Manifest:
    text = re.sub(_GRADLE_COMMENT, r"\1", source.text)
    versions = dict(re.findall(_GRADLE_PLUGIN, text))
    for found in re.findall(_GRADLE_COORDINATES, text):
        group, name, version = found[:3] if found[0] else found[3:]
        versions[f"{group}:{name}"] = version
    return Manifest("maven", frozenset(versions), versions=versions)


def gradle_catalog(source: Source) -> Manifest:
    versions = dict(_catalog_entries(read_toml(source.text)))
    return Manifest("maven", frozenset(versions), versions=versions)


def _catalog_entries(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for entry in (*table(document, "libraries").values(), *table(document, "plugins").values()):
        if isinstance(entry, str):
            written = re.fullmatch(r"(.*?)(?::(\d[^:]*))?", entry, re.DOTALL)
            yield (written[1], written[2] or "") if written else (entry, "")
        else:
            name = (
                at(entry, "module")
                or at(entry, "id")
                or f"{at(entry, 'group')}:{at(entry, 'name')}"
            )
            shared = at(document, "versions", str(at(entry, "version", "ref")))
            yield str(name), "".join(strings(shared or at(entry, "version")))


def _crate(name: str) -> str:
    return name.lower().replace("_", "-")


def _go_module(path: str) -> str:
    """Each major version has a path of its own, and is the same package."""
    return re.sub(_GO_MAJOR_VERSION, "", path)
