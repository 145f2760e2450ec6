"""Sequence-to-sequence summarizers that others trained, in the format of transformers."""
