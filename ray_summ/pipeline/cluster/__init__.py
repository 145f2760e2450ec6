"""Joining a Ray cluster or starting a private Ray, and what it offers."""
