"""Trained methods: models, one beam search, one training loop and the model folder. No Ray."""
