import re
from pathlib import Path

import pytest

from crewgate import analysis
from crewgate.analysis.catalogue import Catalogue

FILES = sorted(Path(analysis.__file__).with_name("catalogues").glob("*.txt"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_every_section_is_a_capability_or_a_directive(file: Path) -> None:
    headings = [line.split() for line in re.findall(r"^\[(.*)\]", file.read_text(), re.MULTILINE)]
    named = {word for words in headings if words[0] not in ("is", "holds") for word in words}
    assert named
    assert named <= {*analysis.CAPABILITIES, "followed"}


def test_a_whole_module_spares_its_exceptions_constants_and_listed_names() -> None:
    catalogue = Catalogue("[network]\nweb: * !quote  # a comment\n    !Headers\n")
    names = ["web", "web.a.get", "web.quote", "web.Headers.get", "web.WebError", "web.MAX_SIZE"]
    assert [name for name in names if catalogue.inherited(name)] == ["web", "web.a.get"]
