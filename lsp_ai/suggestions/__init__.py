"""What is on show, and what the user does with it."""
