"""Which files tests are expected to prove."""

import re

from crewgate.analysis.languages import is_code
from crewgate.analysis.roles import is_test_code

_TOOLING = re.compile(
    r"^(docs?|examples?|samples?|benchmarks?|scripts?|\.[^/]+)/|(^|/)(migrations|vendor)/"
    r"|(^|/)(setup|noxfile|manage|__main__|_version)\.py$|\.pyi$|_pb2(_grpc)?\.py$"
    r"|(\.(config|setup|stories|min|d)|(^|/)\.\w+rc)\.[cm]?[jt]sx?$"
)


def is_test(path: str) -> bool:
    """Unlike `is_test_code`, not for a file such as `click/testing.py`, which is the product."""
    folder, _, name = path.rpartition("/")
    is_only_named_so = re.fullmatch(r"test[a-rt-z]\w*\.py", name)
    return is_test_code(f"{folder}/_" if is_only_named_so else path)


def is_product(path: str) -> bool:
    return is_code(path) and not is_test(path) and not _TOOLING.search(path)
