"""The variables that a command inherits. All are named here: any other may hold a token."""

import os
import re
from pathlib import Path

_GENERAL = re.compile(
    r"LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME|TERM|CI|LD_LIBRARY_PATH"
    r"|PYENV_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN"
)
_DOWNLOADS = re.compile(
    r"PIP_(INDEX_URL|EXTRA_INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|CERT|PROXY|RETRIES"
    r"|(DEFAULT_)?TIMEOUT)"
    r"|UV_(INDEX|DEFAULT_INDEX|INDEX_URL|EXTRA_INDEX_URL|INDEX_STRATEGY|FIND_LINKS|INSECURE_HOST"
    r"|NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT|PYTHON_INSTALL_MIRROR)"
    r"|NPM_CONFIG_((@[\w.-]+:)?REGISTRY|CAFILE|STRICT_SSL|(HTTPS_|NO)?PROXY)"
    r"|YARN_(REGISTRY|NPM_REGISTRY_SERVER)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)"
    r"|GO(PROXY|SUMDB|NOSUMDB|PRIVATE)|CARGO_HTTP_CAINFO|GIT_SSL_CAINFO"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|(HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"(?<=://)(?:(?!://)\S)*@|(?<!\S)[^\s/]+@(?=[\w\[])")
_QUERY = re.compile(r"\?[^\s,|]*")
# Version managers look for their toolchains under HOME, which a command does not get.
_TOOLCHAIN_HOMES = {
    "RUSTUP_HOME": ".rustup",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "VOLTA_HOME": ".volta",
    "JAVA_HOME": None,
    "GOROOT": None,
    "DOTNET_ROOT": None,
}
# For the set-up alone. A check gets no such variable: a project's tests may depend on any of them.
SETUP_VARIABLES = {
    "PYTHONDONTWRITEBYTECODE": "1",  # its files are reused under newer source
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_REQUIRE_VIRTUALENV": "1",
}


def general_variables() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if _GENERAL.fullmatch(name)}
    return inherited | toolchain_homes()


def download_variables() -> dict[str, str]:
    """Where packages come from and which certificates to trust, less any login in an address."""
    return {
        name: value if value.startswith("/") else _QUERY.sub("", _LOGIN.sub("", value))
        for name, value in os.environ.items()
        if _DOWNLOADS.fullmatch(name)
    }


def toolchain_homes() -> dict[str, str]:
    homes = {
        name: os.environ.get(name) or (str(Path.home() / default) if default else "")
        for name, default in _TOOLCHAIN_HOMES.items()
    }
    return {name: folder for name, folder in homes.items() if folder and Path(folder).is_dir()}


def listed_paths(variable: str) -> list[Path]:
    """The absolute paths in a variable such as PATH."""
    paths = map(Path, os.environ.get(variable, "").split(os.pathsep))
    return [Path(os.path.normpath(path)) for path in paths if path.is_absolute()]
