"""Turn code and context into prompts that suit a model and fit its budget."""
