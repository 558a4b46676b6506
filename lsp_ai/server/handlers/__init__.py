"""One module for each group of methods. Each takes the session and the parameters as plain JSON."""
