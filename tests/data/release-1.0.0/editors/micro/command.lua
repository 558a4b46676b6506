-- The default of the `lspai.command` option. `lsp-ai setup micro --write` puts a full path here if it must.
DEFAULT_COMMAND = "lsp-ai"
