"""Whether a piece of text looks like a secret, or like code and words."""

import re

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_REFERENCE = re.compile(
    r"""\$[({A-Za-z_](?:[\w:.-]*$|(?<=[({]))     # $NAME, ${...}, $(...)
      | \$\d$ | \{\{ | \{% | <% | \#\{ | %[({] | %\w+%$ | %[sdvrq]$ | @\w+@$
      | \{[\w.\[\]'"!:()]*\}$ | <[^>]*>$ | \[[A-Za-z _-]*\]$
      | [\^~]?\d+\.\d+\.\d+ | .*(?:\.\.\.|…)$          # a version, or an example that is cut short
      | (?:~|\.\.?)?/[a-z_.-]+/ | [a-z]+://""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"true|false|yes|no|on|off|null|nil|none|undefined|required|optional|string|include|omit|same-origin"
    r"|pass|passwd|password|secret|test|example|x+|\W+|(?:your|insert|enter|replace)[a-z _-]+",
    re.IGNORECASE,
)
_FEWEST_RANDOM_CHARS = 12
_FEWEST_PASSWORD_CHARS = 6


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def is_reference(value: str) -> bool:
    """It stands for the secret, or says where that is kept."""
    return bool(_REFERENCE.match(value) or _PLACEHOLDER.fullmatch(value))


def is_random(value: str) -> bool:
    """Names are made of words. Generated text changes case, or from letters to digits, every few characters."""
    if len(value) < _FEWEST_RANDOM_CHARS or not value.isascii():
        return False
    pieces = _WORDS.findall(value)
    in_words = sum(len(piece) for piece in pieces if _is_pronounceable(piece))
    in_pieces = sum(map(len, pieces))
    return len(pieces) >= 5 and in_pieces < 3.2 * len(pieces) and in_words < 0.5 * in_pieces and not _is_numeric(value)


def _is_pronounceable(piece: str) -> bool:
    vowels = sum(char in "aeiouy" for char in piece.lower())
    return len(piece) >= 3 and 0.2 <= vowels / len(piece) <= 0.7


def _is_numeric(value: str) -> bool:
    """As dates, versions and addresses are."""
    return sum(map(str.isalpha, value)) < 3


def is_like_password(value: str) -> bool:
    """One word, with letters and also digits or signs that names lack."""
    is_one_word = len(value) >= _FEWEST_PASSWORD_CHARS and " " not in value
    has_letters = any(map(str.isalpha, value))
    return is_one_word and has_letters and bool(re.search(r"[\d!@#$%^&*]", value)) and not is_reference(value)
