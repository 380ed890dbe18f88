"""The packages that the files of NuGet, Bundler, Composer, SwiftPM and CocoaPods declare."""

import re

from crewgate.analysis.files.settings import read_json, read_xml, strings, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages.names import Ecosystem, Manifest

_NUGET_TAGS = ("PackageReference", "PackageVersion", "GlobalPackageReference", "package")
_RUBY_CALL = r"""(?m)^[^#\n]*?\b(?:{})[ (]+["']([\w./+-]+)["']([^#\n]*)"""
_SWIFT_PACKAGE = r'(?m)^(?![ \t]*//).*?\.package\([^()]*?\b(?:url|id): *"([^"]+)"([^)]*)'


def nuget(source: Source) -> Manifest:
    root = read_xml(source)
    values = {
        f"$({each.tag.rpartition('}')[2]})": each.text or ""
        for each in root.iterfind(".//{*}PropertyGroup/*")
    }
    versions: dict[str, str] = {}
    for node in (node for tag in _NUGET_TAGS for node in root.iterfind(f".//{{*}}{tag}")):
        name = (node.get("Include") or node.get("Update") or node.get("id") or "").lower()
        written = [*map(node.get, ("VersionOverride", "Version", "version"))]
        version = next(filter(None, written), node.findtext("{*}Version") or "")
        if name:  # each target framework may have its own version
            version = values.get(version, version)
            versions[name] = " || ".join(filter(None, [versions.get(name), version]))
    return Manifest("nuget", frozenset(versions), versions=versions)


def gemfile(source: Source) -> Manifest:
    return _ruby(source, "rubygems", r"gem|add_(?:runtime_|development_)?dependency")


def podfile(source: Source) -> Manifest:
    return _ruby(source, "cocoapods", "pod|dependency")


def _ruby(source: Source, ecosystem: Ecosystem, calls: str) -> Manifest:
    versions, local = {}, set()
    for name, options in re.findall(_RUBY_CALL.format(calls), source.text):
        package = name.partition("/")[0]
        if re.search(r"\bpath\b *(?::|=>)", options):
            local.add(package)
        else:
            bounds = re.findall(r"""(?:^|["']), *["']([^"']*)(?=["'])""", options)
            versions[package] = " ".join(bounds).replace("~>", "~")
    own = re.search(r"""\.name *= *["']([\w.-]+)""", source.text)
    name = own[1] if own else None
    return Manifest(ecosystem, frozenset(versions), name, frozenset(local), bool(own), versions)


def composer(source: Source) -> Manifest:
    document = read_json(source)
    listed = table(document, "require-dev") | table(document, "require")
    # PHP itself and its extensions have no vendor.
    versions = {name.lower(): str(version) for name, version in listed.items() if "/" in name}
    own = next(map(str.lower, strings(document.get("name"))), None)
    has_folders = bool(re.search(r'"type": *"path"', source.text))
    return Manifest("composer", frozenset(versions), own, frozenset(), has_folders, versions)


def swift(source: Source) -> Manifest:
    """A package is named by its address, as anyone may publish one of the same name."""
    versions = {}
    for address, rest in re.findall(_SWIFT_PACKAGE, source.text):
        name = re.sub(r"^\w+://(?:[^/@]*@)?|^git@|(?:\.git)?/?$", "", address.lower())
        versions[name.replace(":", "/")] = " - ".join(re.findall(r'"(\d+\.[\d.]+)"', rest))
    return Manifest("swift", frozenset(versions), versions=versions)
