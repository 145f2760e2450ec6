"""The integer programs of `ilp`, `compress` and `extract-compress`."""
