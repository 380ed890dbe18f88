import hashlib


def fingerprint(data: bytes) -> str:
    """Return the SHA-256 digest of data, in hexadecimal."""
    raise NotImplementedError
