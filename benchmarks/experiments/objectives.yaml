# The keys are those of Experiment in ../families.py.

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
  published:
    "": 44.2 / 21.5 / 41.1, PEGASUS
references-alone:
  <<: *few
  start: null
  config: {<<: [*short-texts, *from-scratch]}
  published: {}

# pgn-start is in generators.yaml.
before-ranking:
  method: pgn
  start: pgn-start
  config: {summarize: &brief {max_words: 50}}
  published:
    "": 44.2 / 21.3 / 40.9, BART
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
  published:
    "": 47.8 / 23.6 / 44.6, BRIO
