"""Language models that others trained, which are given a text and write about it."""
