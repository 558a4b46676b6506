"""Edits that follow from what the code means, where `rules` goes by what it looks like."""
