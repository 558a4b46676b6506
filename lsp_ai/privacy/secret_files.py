"""The files that usually hold secrets, by their names, and the names that copies of a file get."""

import fnmatch
import re
from pathlib import Path

_PATTERNS = """
    .env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk
    *.gpg *.kdbx *.ovpn *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc _netrc .npmrc .pypirc .pgpass .my.cnf
    .s3cfg .boto .htpasswd .git-credentials .vault-token .dockercfg *.tfvars *.tfvars.json *.tfstate *.tfstate.*
    kubeconfig *.kubeconfig service?account*.json client_secret*.json auth.json .*_history *.secret *.secrets
"""
# secrets.yaml holds secrets; secrets.py is code about them.
_DATA = (
    r"(?:.*[._ -])?(?:secrets?|credentials?|passwords?)"
    r"(?:(?:[._ -].*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties|enc))?\Z"
)
_NAME = re.compile("|".join([*map(fnmatch.translate, _PATTERNS.split()), _DATA]), re.IGNORECASE)
_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store", ".secrets"})
_PLACES = ("/.docker/config.json", "/gh/hosts.yml", "/.git/config", "/lsp-ai/config.toml", "/lsp-ai/config.json")

_BACKUP_WORDS = (
    "bak|backup|bk|bkp|old|orig|original|save|saved|copy|prev|tmp|temp|new|rej|patch|diff"
    r"|rpmsave|rpmnew|pacsave|pacnew|dpkg-\w+|ucf-\w+"
)
# What editors, merge tools, package managers, file managers and people add to a copy's name.
_COPY_SIGNS = re.compile(
    rf"""\.~\d+~$ | ~$ | ^\.?\#(?=.) | (?<=.)\#$
       | (?<=.)[._-](?:{_BACKUP_WORDS})\d*$
       | (?<=.)[._-]\d[\d_.:T-]*$
       | (?<=.)\.(?:bak|backup|old|orig|copy)(?=\.\w+$)
       | _(?:BACKUP|BASE|LOCAL|REMOTE)_\d+
       | ^Copy\ of\  | (?:\ -)?\ copy(?:\ \d+)? | \ ?\([^()]*\) | \.sync-conflict-[\w-]+""",
    re.VERBOSE | re.IGNORECASE,
)
_SWAP_FILE = re.compile(r"\.?(.+)\.(?:sw[a-p]|un~|kate-swp)")


def originals(name: str) -> list[str]:
    """The names that a file may be a copy of: `.env` for `.env.old~`. Empty for most."""
    found = []
    if swap := _SWAP_FILE.fullmatch(name):
        found += [swap[1], f".{swap[1]}"]
    while (shorter := _COPY_SIGNS.sub("", name, count=1)) != name:
        name = shorter
        found.append(name)
    return [name for name in found if name.strip(".")]


def is_secret(path: Path) -> bool:
    """Windows and macOS ignore case, and so does this."""
    folders = [name for part in path.parts for name in (part, *originals(part))]
    if not _FOLDERS.isdisjoint(name.lower() for name in folders):
        return True
    folder = path.parent.as_posix()
    names = (path.name, *originals(path.name))
    return any(_NAME.match(name) or f"{folder}/{name}".lower().endswith(_PLACES) for name in names)
