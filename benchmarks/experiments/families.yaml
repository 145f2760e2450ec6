# The experiments of docs/results.md. The keys are those of Experiment in ../families.py.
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
nam-convolutional:
  <<: *nam
  config: {<<: *headlines, model: {<<: *nam-model, encoder: convolutional}}
nam-bag-of-words:
  <<: *nam
  config: {<<: *headlines, model: {<<: *nam-model, encoder: bag-of-words}}

ras-elman: &ras
  method: ras
  corpus: headlines
  minutes: 0.5
  config:
    <<: *headlines
    learning_rate: 0.008
    model: &ras-model {vocabulary: 10000, generated: 4000, embedding: 128}
ras-lstm:
  <<: *ras
  config: {<<: *headlines, learning_rate: 0.008, model: {<<: *ras-model, cell: lstm}}

summarunner:
  method: summarunner
  minutes: 1
  config: &sentences
    embeddings: sentence-transformers/all-MiniLM-L6-v2
    learning_rate: 0.003
    model: {vocabulary: 20000, embedding: 64, hidden: 64, source_sentences: 40, cell: lstm}
neusum: {method: neusum, minutes: 1, config: *sentences}

bertsum:
  method: bertsum
  minutes: 1.5
  config:
    learning_rate: 0.0001
    validation_rows: 16
    model: {source_pieces: 320, feed_forward: 512, dropout: 0}

# The default network's word decoder, on 1,000 references with and without gap sentences first.
gaps:
  method: bottom-up
  minutes: 0.8
  config:
    <<:
      - &short-texts
        batch_size: 16
        document_characters: 1500
        validation_rows: 16
        summarize: {grounded: false, max_words: 60}
      - &from-scratch
        embeddings: sentence-transformers/all-MiniLM-L6-v2
        model: {vocabulary: 16000, generated: 2000, target_tokens: 60, word_decoding_share: 1}
    objective: gap-sentences
  training_rows: 8000
gaps-then-references: &few
  method: bottom-up
  start: gaps
  minutes: 0.2
  training_rows: 1000
  config: *short-texts
references-alone:
  <<: *few
  start: null
  config: {<<: [*short-texts, *from-scratch]}

# pgn-start is in generators.yaml.
before-ranking: {method: pgn, start: pgn-start, config: {summarize: &brief {max_words: 50}}}
ranking:
  method: pgn
  start: pgn-start
  minutes: 1
  config:
    objective: ranking
    ranking: {candidates: 4}
    batch_size: 16
    learning_rate: 0.0005
    validation_rows: 16
    summarize: *brief
