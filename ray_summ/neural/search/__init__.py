"""One batched beam search, and the small rules that it applies."""
