from vault.rotation.expiry import is_expired
from vault.storage.fingerprint import fingerprint
from vault.storage.provider import KeyProvider


def inventory(keys: KeyProvider, max_age_days: int = 90) -> list[str]:
    """A line for each key: its id, a short fingerprint, and whether to rotate it."""
    lines = []
    for key_id in keys.key_ids():
        # A signature identifies a key without taking it out of the module.
        mark = fingerprint(keys.sign(key_id, b"inventory"))[:12]
        state = "expired" if is_expired(keys.age_in_days(key_id), max_age_days) else "valid"
        lines.append(f"{key_id} {mark} {state}")
    return lines
