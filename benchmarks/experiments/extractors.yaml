# The keys are those of Experiment in ../families.py.
# The sizes are cut down from the papers' to what a minute or two can train.
summarunner:
  method: summarunner
  minutes: 1
  config: &sentences
    embeddings: sentence-transformers/all-MiniLM-L6-v2
    learning_rate: 0.003
    model: {vocabulary: 20000, embedding: 64, hidden: 64, source_sentences: 40, cell: lstm}
  published:
    "": 39.6 / 16.2 / 35.3, anonymised
neusum:
  method: neusum
  minutes: 1
  config: *sentences
  published:
    "": 41.6 / 19.0 / 38.0

bertsum:
  method: bertsum
  minutes: 1.5
  config:
    learning_rate: 0.0001
    validation_rows: 16
    model: {source_pieces: 320, feed_forward: 512, dropout: 0}
  published:
    "": 43.3 / 20.2 / 39.6, BERT
