"""The edit that the user is likely to make next: by rules learnt from their last edits, or from a model."""
