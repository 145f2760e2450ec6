# Adapts the model given as --model to a few thousand documents of another kind or time.
epochs: 1
learning_rate: 0.0003
muon_rate: 0.0015
weight_decay: 0
freeze_embeddings: true
validation_rows: 2200
