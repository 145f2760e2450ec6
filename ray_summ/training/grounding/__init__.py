"""Trains the two networks of `ray_summ.grounding`; `jobs/train_grounding.py` runs it."""
