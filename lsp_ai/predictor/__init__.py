"""Predict the rest of a line from the places where it was written before, with no model."""
