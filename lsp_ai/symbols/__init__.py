"""What a name means: its scope, its owner, and its uses in any file."""
