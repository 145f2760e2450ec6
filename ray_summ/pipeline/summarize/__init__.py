"""The summarize and evaluate jobs: cut the input into shards, run them, and publish the result."""
