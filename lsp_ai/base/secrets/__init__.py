"""Find keys and passwords in text: by their own format, by the name that they are given, and private keys."""
