# The keys are those of Experiment in ../families.py.
# The sizes are cut down from the papers' to what a minute or two can train.
pgn-start:
  method: pgn
  minutes: 3.2
  config: &small
    batch_size: 16
    learning_rate: 0.006
    embeddings: sentence-transformers/all-MiniLM-L6-v2
    model:
      <<: &sizes
        vocabulary: 16000
        generated: 3000
        embedding: 96
        hidden: 96
        source_tokens: 200
        target_tokens: 50
      coverage_share: 0
  score: {}

tagger:
  method: tagger
  minutes: 1
  config: &tagger
    <<: *small
    model: &tagger-sizes
      {vocabulary: 16000, embedding: 96, hidden: 96, source_tokens: 200, dropout: 0.2}
  score: {sentences: {}, phrases: {unit: phrases}}
  published:
    sentences: 40.7 / 18.0 / 37.0
    phrases: 42.0 / 15.9 / 37.3
tagger-minilm:
  method: tagger
  minutes: 1
  config:
    <<: *tagger
    learning_rate: 0.003
    batch_size: 8
    model: {<<: *tagger-sizes, encoder: sentence-transformers/all-MiniLM-L6-v2}

seq2seq:
  method: seq2seq
  minutes: 3.9
  config: {<<: *small, model: *sizes}
  score:
    no rules: &no-rules {block_trigrams: false, coverage_penalty: 0, show_unknown: true}
    "": {}
  published:
    no rules: 31.3 / 11.8 / 28.8

# Five equal continuations of pgn-start.
pgn:
  <<: &onward {method: pgn, start: pgn-start, minutes: 0.7}
  config: &gently {batch_size: 16, learning_rate: 0.003, seed: 1}
  score:
    no rules: *no-rules
    "": {}
    renormalised mask: {selector: $WORK/tagger}
    doubled mask: {selector: $WORK/tagger, copy_mask: doubled}
    shipped selector: {selector: shipped}
  published:
    no rules: 36.4 / 15.7 / 33.4
    "": 39.1 / 17.4 / 36.1
    doubled mask: 41.2 / 18.7 / 38.3
pgn-coverage:
  <<: *onward
  config: {<<: *gently, model: {coverage_share: 1}}
  score: {no rules: *no-rules, "": {}}
  published:
    no rules: 39.5 / 17.3 / 36.4
mask-only:
  <<: *onward
  config: {<<: *gently, model: {variant: mask-only}}
  published:
    "": 37.7 / 15.6 / 35.5
multi-task:
  <<: *onward
  config: {<<: *gently, model: {variant: multi-task}}
  published:
    "": 37.7 / 15.6 / 35.5
diffmask:
  <<: *onward
  config: {<<: *gently, model: {variant: diffmask}}
  published:
    "": 38.5 / 16.9 / 35.8

copynet:
  method: copynet
  minutes: 3
  config: {<<: *small, model: *sizes}
pointer:
  method: pointer
  minutes: 2
  config: {<<: *small, model: *sizes}
boundary:
  method: pointer
  minutes: 0.7
  config: {<<: *small, model: {<<: *sizes, kind: boundary}}
