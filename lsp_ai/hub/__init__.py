"""Model files from the Hugging Face hub. Runs in the model process, so it may block."""
