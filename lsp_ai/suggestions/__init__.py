"""What a source gives: a suggestion, or the reason for none."""
