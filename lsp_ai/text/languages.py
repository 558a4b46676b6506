"""What little we need to know about each language."""

from pathlib import PurePath

_EXTENSIONS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts",
    "rust": "rs",
    "go": "go",
    "c": "c h",
    "cpp": "cc cpp cxx hpp hh",
    "csharp": "cs",
    "java": "java",
    "kotlin": "kt kts",
    "swift": "swift",
    "zig": "zig",
    "lua": "lua",
    "ruby": "rb",
    "php": "php",
    "elixir": "ex exs",
    "haskell": "hs",
    "shell": "sh bash zsh",
    "sql": "sql",
    "html": "html htm",
    "css": "css",
    "scss": "scss",
    "xml": "xml",
    "clojure": "clj cljs cljc edn",
    "lisp": "lisp",
    "elisp": "el",
    "scheme": "scm ss",
    "racket": "rkt",
    "fennel": "fnl",
    "ocaml": "ml mli",
    "scala": "scala",
    "julia": "jl",
    "perl": "pl pm",
    "dart": "dart",
    "r": "r",
    "svelte": "svelte",
    "vue": "vue",
    "json": "json",
    "toml": "toml",
    "yaml": "yaml yml",
    "markdown": "md markdown",
    "text": "txt rst",
}
_BY_EXTENSION = {f".{ending}": name for name, endings in _EXTENSIONS.items() for ending in endings.split()}
_ALIASES = {
    "javascriptreact": "javascript",
    "typescriptreact": "typescript",
    "jsx": "javascript",
    "tsx": "typescript",
    "c++": "cpp",
    "c-sharp": "csharp",
    "cs": "csharp",
    "sh": "shell",
    "bash": "shell",
    "shellscript": "shell",
    "zsh": "shell",
    "makefile": "make",
    "common-lisp": "lisp",
    "commonlisp": "lisp",
    "emacs-lisp": "elisp",
    "objc": "objective-c",
    "plaintext": "text",
    "scminput": "gitcommit",
}
_FENCE_NAMES = dict.fromkeys(("console", "terminal", "shell-session", "cmd", "powershell"), "shell") | {
    "patch": "diff",
    "python3": "python",
    "golang": "go",
}
LISPS = ("clojure", "lisp", "elisp", "scheme", "racket", "fennel")
_BY_SIGN = {
    "//": "javascript typescript svelte vue astro c cpp objective-c cuda zig java kotlin scala swift csharp dart "
    "groovy go rust php fsharp scss jsonc",
    "#": "python ruby perl shell fish dockerfile make toml yaml elixir julia nim r",
    "--": "lua sql haskell elm",
    ";": " ".join(LISPS),
}
COMMENT_SIGNS = {language: sign for sign, languages in _BY_SIGN.items() for language in languages.split()}

PROSE = frozenset({"markdown", "text", "gitcommit", "git-commit", "rst", "org", "asciidoc"})


def language_of(name: str, path: PurePath | None = None) -> str:
    """One name for a language, whatever an editor calls it."""
    name = name.lower()
    if name in ("", "unknown"):
        return _BY_EXTENSION.get(path.suffix.lower(), "text") if path else "text"
    return _ALIASES.get(name, name)


def language_of_fence(name: str) -> str:
    """That of a Markdown code block, by a language's name or a file's ending. Empty if it is none that we know."""
    name = name.lower()
    name = _FENCE_NAMES.get(name) or _ALIASES.get(name) or _BY_EXTENSION.get(f".{name}") or name
    return name if name in _EXTENSIONS or name == "diff" else ""


def family_of(language: str) -> str:
    """The same for languages whose files use each other's names."""
    return {"typescript": "javascript", "svelte": "javascript", "vue": "javascript", "cpp": "c"}.get(language, language)


def endings_like(ending: str) -> set[str]:
    """It, and those of the files that may use the names of a file with it."""
    family = family_of(_BY_EXTENSION.get(ending, ""))
    if family in PROSE:
        return {ending}
    return {ending} | {each for each, language in _BY_EXTENSION.items() if family_of(language) == family}


def line_comment(language: str) -> str:
    return COMMENT_SIGNS.get(language, "//")
