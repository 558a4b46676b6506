"""llama.cpp in a child process. Only `backend` runs in the server; the other modules run in the child."""
