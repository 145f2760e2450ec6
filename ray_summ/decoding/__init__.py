"""From a network's scores to text: beam search, sampling, masks and penalties."""
