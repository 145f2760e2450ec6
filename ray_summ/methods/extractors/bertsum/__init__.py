"""BERTSUM: a pretrained encoder, fine-tuned to choose sentences."""
