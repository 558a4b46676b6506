"""Recognising keys."""

import pytest

from lsp_ai.base.masking import mask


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
