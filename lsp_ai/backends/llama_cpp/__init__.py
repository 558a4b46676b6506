"""A GGUF model that lsp-ai runs itself, in a process of its own."""
