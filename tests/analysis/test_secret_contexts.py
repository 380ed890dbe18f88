"""What stands around a value decides. Every value is assembled as the test runs."""

import base64
import json
import random
import string

import pytest

from crewgate.analysis.secrets import find_secrets, redact


def noise(length):
    return "".join(random.Random(2).choices(string.ascii_letters + string.digits, k=length))


def supabase(role):
    parts = (json.dumps(it).encode() for it in ({"alg": "HS256"}, {"iss": "sb", "role": role}))
    return ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), noise(43)])


WORD = noise(40)
GOOGLE = "AI" + "za" + noise(35)


def short(value):
    return value[:14]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", f"- name: API_KEY\r\n  value: '{WORD}'\r\n"),
        ("a.yaml", f"- value: {WORD}\n  name: DB_PASSWORD"),
        ("a.yaml", f"api_key: >-\n  {WORD}\n"),
        ("a.json", f'{{"name": "API_KEY",\n "value": "{WORD}"}}'),
        ("a.xml", f"<password>\n  {WORD}\n</password>"),
        ("a.xml", f"<name>fs.secret.key</name>\n<value>{WORD}</value>"),
        ("a.xml", f'<string name="api_key">{WORD}</string>'),
        ("a.config", f'<add key="ApiKey"\n  value="{WORD}" />'),
        ("a.plist", f"<key>API_KEY</key>\n<string>{WORD}</string>"),
        ("a.tf", f'variable "api_key" {{\n  type = string\n  default = "{WORD}"\n}}'),
        ("a.ts", f"connect('sb_secret_{WORD}')"),
        ("a.sh", f"login sbp_{WORD}"),
    ],
    ids=short,
)
def test_a_secret_is_found_in_its_context(path, text):
    [secret] = find_secrets(path, text)
    assert secret.value.endswith(WORD)
    assert WORD not in redact(text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", f"- name: API_KEY\n  valueFrom: a\n- name: BUILD\n  value: {WORD}"),
        ("a.yaml", f"- name: BUILD\n  value: {WORD}\n- name: API_KEY\n  value: ''"),
        ("a.xml", f"<Key>{WORD}</Key><publicKeyToken>{WORD}</publicKeyToken>"),
        ("a.ts", f"c = {{\n  apiKey: '{GOOGLE}',\n  authDomain: 'a',\n}}"),
        (".env", f"VITE_FIREBASE_API_KEY={GOOGLE}"),
        ("app/google-services.json", f'"current_key": "{GOOGLE}"'),
        ("a.html", f"https://maps.googleapis.com/maps/api/js?key={GOOGLE}"),
        (".env", f"SUPABASE_KEY={supabase('anon')}\nAPI_KEY=sb_publishable_{WORD}"),
        ("a.yaml", f"encryptedData:\n  api_key: AgB{noise(120)}"),
        ("a.yaml", f"password: ENC[AES256_GCM,data:{WORD},iv:{WORD},type:str]"),
        (".env", f'API_KEY="encrypted:{WORD}"\nDB_PASSWORD="encrypted:{WORD}"'),
        ("a.properties", f"db.password=ENC({WORD})"),
        ("a.yaml", f"password: '{{cipher}}{WORD}'"),
    ],
    ids=short,
)
def test_public_keys_and_ciphertext(path, text):
    assert find_secrets(path, text) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.ts", f"c = {{ authDomain: 'a' }}\nmodel = {{ apiKey: '{GOOGLE}' }}"),
        (".env", f"NEXT_PUBLIC_GEMINI_KEY={GOOGLE}"),
        (".env", f"SUPABASE_ANON_KEY={supabase('service_role')}"),
        ("a.yaml", f"kind: SealedSecret\nencryptedData:\n  api_key: {WORD}"),
        (".env.keys", f"DOTENV_PRIVATE_KEY={WORD}"),
        ("a.properties", f"token=ENC(ghp_{WORD})"),
    ],
    ids=short,
)
def test_a_secret_beside_them_is_still_found(path, text):
    assert len(find_secrets(path, text)) == 1


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("algolia: {{ appId: 'A1', apiKey: '{}', indexName: 'docs' }}", 0),
        ("TYPESENSE_SEARCH_ONLY_KEY = '{}'", 0),
        ("ALGOLIA_SEARCH_API_KEY = '{}'", 0),
        ("algolia: {{ adminApiKey: '{}', indexName: 'docs' }}", 1),
        ("ALGOLIA_API_KEY = '{}'", 1),
        ("MEILISEARCH_API_KEY = '{}'", 1),
        ("BRAVE_SEARCH_API_KEY = '{}'", 1),
    ],
)
def test_a_key_that_only_searches_is_public(text, count):
    value = "9f2c41d07be35a68" + "c1f40d7b62e8a935"

    assert len(find_secrets("site.js", text.format(value))) == count
