"""Recognising keys."""

import pytest

from benchmarks import masking
from lsp_ai.base.masking import blot, mask
from lsp_ai.text.file_syntax import syntax_of


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('DB_PASSWORD = "hunter2hunter2"', 'DB_PASSWORD = "[masked]"'),
        ('{"api_key": "abcd1234efgh"}', '{"api_key": "[masked]"}'),
        ("postgres://me:s3cret@db/x", "postgres://me:[masked]@db/x"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----\nb", "a\n[masked]\nb"),
        ('token = "identifier"; task-runner-for-the-whole-fleet; hf_hub_download_with_progress_bar', None),
    ],
)
def test_masking(text, masked):
    assert mask(text) == (masked or text)


def test_nearly_all_generated_secrets_are_masked():
    assert len(masking.missed(seed=7)) <= 0.02 * len(list(masking.samples(seed=7)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "password = read_password(user2)\ntoken = tokens[index1]\nsecret = base64Secret"),
        ("a.py", 'PASSWORD_FIELD = "user_password"\nfields = ("user", "password", "host")\n# pass `quiet=True`'),
        ("a.py", 'url = "postgres://app:" + password + "@db"\nquery = f"password={password}"'),
        ("a.ts", "interface Login {\n  password: string;\n  apiKey?: ApiKey2;\n}"),
        ("a.json", '{"password": "Enter your password", "parse-passwd": "^1.0.0"}'),
        ("a.yaml", "password: ${DB_PASSWORD}\ntoken: '{{ vault_token }}'\npassword_file: /run/secrets/db"),
        ("a.sh", 'PASSWORD="$(cat file)"\nexport TOKEN=$1\nmysql -p"$PASSWORD"\ndocker run -u 1000:1000 app'),
        ("a.md", "The password must have 12 characters.\nIt is identified by its name."),
    ],
)
def test_code_about_secrets_stays(name, text):
    assert blot(text, syntax_of(name)) == text


def test_a_secret_is_masked_wherever_else_it_stands():
    assert "hunter2hunter2" not in mask("password = 'hunter2hunter2'\nrun(['su', 'hunter2hunter2'])")
