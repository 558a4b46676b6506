"""A language server that completes code with a language model."""

__version__ = "2.0.0"
