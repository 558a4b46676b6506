"""A language server that completes code with a language model."""

__version__ = "1.0.0"
