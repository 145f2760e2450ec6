# The keys are those of Experiment in ../families.py.
# The sizes are cut down from the papers' to what a minute or two can train.
nam-attention: &nam
  method: nam
  corpus: headlines
  minutes: 0.5
  config: &headlines
    embeddings: sentence-transformers/all-MiniLM-L6-v2
    batch_size: 64
    learning_rate: 0.004
    validation_rows: 64
    model: &nam-model {vocabulary: 10000, generated: 4000, embedding: 96, hidden: 128}
  score: {ABS: {source_features: false}, ABS+: {}}
  published:
    ABS: 29.6 / 11.3 / 26.4
    ABS+: 29.8 / 11.9 / 27.0
nam-convolutional:
  <<: *nam
  config: {<<: *headlines, model: {<<: *nam-model, encoder: convolutional}}
  published: {}
nam-bag-of-words:
  <<: *nam
  config: {<<: *headlines, model: {<<: *nam-model, encoder: bag-of-words}}
  published: {}

ras-elman: &ras
  method: ras
  corpus: headlines
  minutes: 0.5
  config:
    <<: *headlines
    learning_rate: 0.008
    model: &ras-model {vocabulary: 10000, generated: 4000, embedding: 128}
  published:
    "": 33.8 / 16.0 / 31.2
ras-lstm:
  <<: *ras
  config: {<<: *headlines, learning_rate: 0.008, model: {<<: *ras-model, cell: lstm}}
  published:
    "": 32.6 / 14.7 / 30.0
