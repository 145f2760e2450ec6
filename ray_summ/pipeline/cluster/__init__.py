"""Joining a Ray cluster or starting a private Ray, and finding its GPUs and sizing actor pools."""
