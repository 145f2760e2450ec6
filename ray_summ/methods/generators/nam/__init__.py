"""ABS and ABS+: headlines from a feed-forward language model."""
