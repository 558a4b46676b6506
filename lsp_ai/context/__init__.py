"""What the workspace knows: an index, a predictor and ranked snippets. `workspace` is the way in."""
