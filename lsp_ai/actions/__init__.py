"""Code actions, chats and plain generation."""
