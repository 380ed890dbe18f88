import hmac
import secrets
from datetime import date


class SoftHsm:
    """A KeyProvider that keeps its keys in memory, and never hands one out."""

    def __init__(self) -> None:
        self._keys: dict[str, bytes] = {}
        self._created: dict[str, date] = {}

    def generate(self, key_id: str, created: date | None = None) -> None:
        self._keys[key_id] = secrets.token_bytes(32)
        self._created[key_id] = created or date.today()

    def key_ids(self) -> list[str]:
        return sorted(self._keys)

    def age_in_days(self, key_id: str) -> int:
        return (date.today() - self._created[key_id]).days

    def sign(self, key_id: str, message: bytes) -> bytes:
        return hmac.digest(self._keys[key_id], message, "sha256")
