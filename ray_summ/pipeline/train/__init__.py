"""The training job: Ray Data reads the examples, and Ray Train runs the loop."""
