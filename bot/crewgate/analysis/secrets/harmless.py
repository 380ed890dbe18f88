"""Values that look like secrets and are none: keys that are meant to be public, and ciphertext."""

import re
from base64 import urlsafe_b64decode

from crewgate.analysis.secrets.looks import Span

_PUBLIC_PREFIXES = (
    *("sb_publishable_", "pk.eyJ", "public-token-"),
    "sb_secret_N7UND0Ug",  # the same on every local Supabase
)
_FIREBASE_FILES = ("google-services.json", "GoogleService-Info.plist")
_FIREBASE_SETTINGS = r"authDomain|messagingSenderId|\.firebaseapp\.com|mobilesdk_app_id"
_BROWSER_KEY = (
    r"(?i)(?:firebase[\w.]{0,20}key|(?:public|vite|react_app)_\w{0,20}maps\w{0,20})\W{1,20}\Z"
    r"|maps\.googleapis\.com/maps/api/js\?\S*\Z|google\.com/maps/embed/\S*\Z"
)
# Of Jasypt, SOPS, dotenvx, Spring Cloud, Vault's transit engine, Travis and Pulumi.
_CIPHERTEXT = r"""ENC[(\[]|encrypted:|\{cipher\}|vault:v\d+:|\bsecure: *["']?(?:v1:)?"""
_SHORTEST_SEALED_VALUE = 100
_NEARBY = 400  # characters


def is_harmless(path: str, text: str, span: Span) -> bool:
    value = text[span.start : span.end]
    before = text[max(span.start - _NEARBY, 0) : span.start]
    if value.startswith(_PUBLIC_PREFIXES):
        return True
    if value.startswith("AIza"):
        is_api_key = re.search(r"\bapiKey\W{1,20}\Z", before)
        around = before + text[span.end : span.end + _NEARBY]
        is_firebase = is_api_key and re.search(
            _FIREBASE_SETTINGS, _same_object(around, len(before))
        )
        return bool(
            path.endswith(_FIREBASE_FILES) or is_firebase or re.search(_BROWSER_KEY, before)
        )
    if span.kind == "a signed token":
        payload = value.split(".")[1]
        claims = urlsafe_b64decode(payload + "==" if len(payload) % 4 != 1 else payload[:-1])
        return bool(re.search(rb'"role": ?"anon"', claims))
    if span.kind not in ("a key", "a secret", "a password"):
        return False  # a known format is what it is, whatever stands around it
    if re.match(_CIPHERTEXT, value) or re.search(rf"""(?:{_CIPHERTEXT})\Z""", before):
        return True
    # A sealed value starts with the length of an RSA key.
    is_sealed = value.startswith(("Ag", "AQ")) and len(value) >= _SHORTEST_SEALED_VALUE
    return is_sealed and ("encryptedData" in text or "SealedSecret" in text)


def _same_object(text: str, position: int) -> str:
    """The text around a position, as far as the nearest braces."""
    return re.split(r"[{}]", text[:position])[-1] + re.split(r"[{}]", text[position:])[0]
