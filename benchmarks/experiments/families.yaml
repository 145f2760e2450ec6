# The experiments of docs/families.md. The keys are those of Experiment in ../families.py.
smoke:
  method: bottom-up
  minutes: 0.02
  training_rows: 200
  config: {objective: gap-sentences, validation_rows: 8}
