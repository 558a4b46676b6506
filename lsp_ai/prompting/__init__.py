"""Turn code and context into prompts. No I/O."""
