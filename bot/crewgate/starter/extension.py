"""Packs the VS Code extension. It is plain JavaScript, so its package is only a ZIP of files."""

import json
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from crewgate import __version__
from crewgate.base.files import write_file

_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "application/javascript",
    ".json": "application/json",
    ".md": "text/markdown",
    ".svg": "image/svg+xml",
    ".vsixmanifest": "text/xml",
}
_CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{defaults}</Types>
"""
_MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/>
  </Assets>
</PackageManifest>
"""


def pack_extension(target: Path, installed_from: str | None = None) -> None:
    """The extension looks for crewgate in the folder `installed_from` first."""
    source, schemas = _shipped("vscode"), _shipped("schemas")
    package = json.loads((source / "package.json").read_bytes()) | {"version": __version__}
    del package["devDependencies"]
    package["installedFrom"] = installed_from
    words = {key: escape(value) for key, value in package.items() if isinstance(value, str)}
    defaults = (f'<Default Extension="{e}" ContentType="{t}"/>' for e, t in _MEDIA_TYPES.items())
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("[Content_Types].xml", _CONTENT_TYPES.format(defaults="".join(defaults)))
        archive.writestr("extension.vsixmanifest", _MANIFEST.format(**words))
        archive.writestr("extension/package.json", json.dumps(package, indent=2))
        for pattern in ("README.md", "media/*.svg", "src/**/*.js", "src/**/*.css"):
            for file in sorted(source.glob(pattern)):
                archive.write(file, f"extension/{file.relative_to(source)}")
        for file in sorted(schemas.glob("*.schema.json")):
            archive.write(file, f"extension/schemas/{file.name}")
    write_file(target, packed.getvalue())


def _shipped(name: str) -> Path:
    """A wheel holds the folder beside this file, and a checkout at its top."""
    packaged = Path(__file__).with_name(name)
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / name
