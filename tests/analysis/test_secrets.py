"""Every value here is assembled as the test runs, so that the repository holds none."""

import base64
import json
import random
import string

import pytest

from crewgate.analysis.secrets import MASK, find_secrets, redact, without_values


def noise(length, alphabet=string.ascii_letters + string.digits, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), noise(43)])


def pem(separator="\n"):
    lines = [noise(64, seed=seed) for seed in range(3)]
    kind = "RSA PRIVATE KEY"
    return separator.join([f"-----BEGIN {kind}-----", *lines, "Qw==", f"-----END {kind}-----"])


HEX = noise(64, "0123456789abcdef")
WORD = noise(40)
TOKEN = "ghp_" + noise(36)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f'x = "{TOKEN}"'),
        ("tests/test_a.py", f'x = "{TOKEN}"'),
        ("README.md", f"Log in with {TOKEN}."),
        ("uv.lock", f"https://me:{WORD}@packages.corp.io/a"),
        ("a.py", "id = 'AKIA" + noise(16, string.ascii_uppercase + "234567") + "'"),
        ("a.ts", f"const k = 'sk-proj-{WORD}'"),
        ("id_rsa", pem()),
        ("account.json", json.dumps({"private_key": pem()})),
        ("a.py", '("' + pem('\\n"\n    "') + '")'),
        ("a.py", f'MASTER_KEY = bytes.fromhex("{HEX}")'),
        ("a.py", f'KEY: bytes = base64.b64decode(\n    b"{WORD}"\n)'),
        ("a.py", f'key = os.environ.get("API_KEY", "{WORD}")'),
        ("a.py", f'headers["Authorization"] = "Bearer {WORD}"'),
        ("a.ts", f"const apiKey = process.env.API_KEY ?? '{WORD}'"),
        ("a.ts", f"connect({{ clientSecret: `{WORD}` }})"),
        ("a.py", f'DB_PASSWORD = "{noise(7)}!7{noise(5, seed=2)}"'),
        ("a.py", f'CACHE_ADMIN_PASSWORD = "{WORD}"'),
        ("a.py", f'search_api_key = "{HEX}"'),
        (".env", f"TEST_HOST_SYNC_TOKEN={WORD}"),
        (".env", f"NEXT_PUBLIC_SECRET={WORD}"),
        ("a.py", f'api_key = keys.get("{WORD}")'),
        (".env", f"AWS_SECRET_ACCESS_KEY={WORD}"),
        ("deploy.yaml", f"  api-token: {HEX}"),
        ("a.py", f'x = "{jwt(sub="ann", role="admin")}"'),
    ],
    ids=lambda value: value[:12],
)
def test_a_secret_is_found_and_masked(path, text):
    [secret] = find_secrets(path, f"\n\n{text}\n")
    assert secret.line >= 3
    assert secret.value not in repr(secret)
    assert secret.value[:12] not in redact(text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f'EMPTY_SHA256 = "{HEX}"'),
        ("a.py", f'KEY_FINGERPRINT = "{HEX}"'),
        ("a.py", f'PUBLIC_KEY = "{HEX}"'),
        ("a.py", f'cache_key = "{HEX}"'),
        ("a.py", f'monkey = "{HEX}"'),
        ("a.py", 'API_KEY = os.environ["SERVICE_API_KEY_V2"]'),
        ("a.py", 'api_key = os.getenv("NEO4J_CLOUD_IMPORT_API_KEY")'),
        ("a.py", 'api_key = settings.get("s3_v4_k8s_x509_kms")'),
        ("Dockerfile", f"ENV GPG_KEY={HEX[:40].upper()}"),
        ("a.py", 'TOKEN = "x-amz-security-token-v4"'),
        ("a.py", 'password = "correct_horse_battery"'),
        ("a.py", f"token = parse_{WORD}"),
        ("a.py", 'x = "ghp_' + "x" * 36 + '"'),
        ("a.py", 'x = "AKIA' + 'IOSFODNN7EXAMPLE"'),
        ("a.py", 'SECRET = "' + "0123456789abcdef" * 2 + '"'),
        ("a.py", 'url = "postgres://user:password@db/app"'),
        ("a.py", 'HEADER = "-----BEGIN PRIVATE' + ' KEY-----"'),
        ("urls.json", "https://user:pass%5B%7F@foo/bar http://%60%7B%7D:%60%7B%7D@h/"),
        ("ci.yml", "token: ${{ secrets.GITHUB_TOKEN }}"),
        ("package-lock.json", f'"js-tokens": "{WORD}"'),
        ("tests/test_aes.py", f'key = bytes.fromhex("{HEX}")'),
        ("tests/test_a.py", f'API_KEY = "fake-{WORD}"'),
        ("a.test.ts", f"const token = '{jwt(message='hello')}'"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_secret(path, text):
    assert find_secrets(path, text) == []


def test_random_keys_are_rarely_taken_for_words():
    values = [noise(32, seed=seed) for seed in range(500)]
    assert sum(bool(find_secrets("a.py", f"API_KEY = '{value}'")) for value in values) >= 485


def test_a_known_value_is_masked_bare_or_cut_short():
    output = f"assert '{HEX}' == '{HEX[:20]}...'"
    assert redact(output) == output
    assert redact(output, known=[HEX, ""]) == f"assert '{MASK}' == '{MASK}...'"


def test_a_value_named_once_is_masked_everywhere():
    assert redact(f"API_KEY={WORD}\ngot {WORD}") == f"API_KEY={MASK}\ngot {MASK}"


def test_a_private_key_is_masked_to_its_last_line():
    assert redact(pem()).split("\n")[1:-1] == [MASK]


@pytest.mark.parametrize(
    "line",
    [
        *(
            "Cookie: theme=dark; id=plum",
            "< set-cookie: id=plum; Path=/",
            "Authorization: Basic plum",
        ),
        *("+ mysql -u root -pplum shop", "mysqldump -p'plum tree'", "curl -u ana:plum localhost"),
        *("tool --db-password=plum", "machine a.invalid login ana password plum"),
    ],
)
def test_a_login_in_a_log_is_masked_whatever_its_value(line):
    assert "plum" not in redact(line)


@pytest.mark.parametrize(
    "line",
    [
        "The Cookie: header is lost",
        "mysql -u root -p shop",
        "mysql -p$WORD",
        "mkdir -p mysql",
        "pytest -pno:x",
    ],
)
def test_what_only_looks_like_a_login_is_kept(line):
    assert redact(line) == line


def test_a_passed_on_value_is_masked_whole_or_in_part():
    variables = {"PIP_INDEX_URL": f"https://a.invalid/{WORD}/simple/", "PIP_RETRIES": "1"}
    output = f"1 try: https://a.invalid/{WORD}/simple/pip/ and /{WORD}/files"
    assert (
        without_values(output, variables) == "1 try: $PIP_INDEX_URL/pip/ and /$PIP_INDEX_URL/files"
    )
