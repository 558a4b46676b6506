"""A GGUF that we run ourselves, in a child process."""
