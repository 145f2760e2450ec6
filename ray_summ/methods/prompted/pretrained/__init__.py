"""Sequence-to-sequence models in the format of transformers, such as BART and T5."""
