"""The API key and the user's own headers."""

import os
import re
from urllib.parse import urlsplit

from lsp_ai.base.errors import BackendError
from lsp_ai.base.masking import remember_key
from lsp_ai.config.models import HttpSettings

_SECRET_HEADER = re.compile(r"key|token|auth|secret|cookie|pass|sig", re.IGNORECASE)


def api_key(settings: HttpSettings, is_needed: bool) -> str:
    """From now on it is masked, as are passwords in the URLs."""
    key = settings.auth_token.get_secret_value() if settings.auth_token else ""
    if name := settings.auth_token_env_var_name:
        key = os.environ.get(name, "").strip() or key
        if not key and is_needed:
            named = f"`{name}`" if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "in `auth_token_env_var_name`"
            raise BackendError(f"the environment variable {named} is not set; export the key and restart the editor")
    key = key.strip()
    for secret in (key, *(urlsplit(url).password or "" for url in settings.urls)):
        remember_key(secret)
    if not (key.isascii() and key.isprintable()):
        raise BackendError("the API key has a line break or a non-ASCII character in it; copy it again")
    return key


def own_headers(settings: HttpSettings) -> dict[str, str]:
    headers = {name.lower(): value.get_secret_value().strip() for name, value in settings.headers.items()}
    for name in filter(_SECRET_HEADER.search, headers):
        remember_key(headers[name].rpartition(" ")[2])  # without a scheme such as Bearer
    return headers
