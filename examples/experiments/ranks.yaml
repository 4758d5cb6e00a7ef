# The LAMPEAE paper's Figure 5, on a fifth of the training events.
seeds: [1, 2, 3]
common:
  backbone: facebook/bart-base
  anchors: dynamic
  train_events: 0.2
  num_train_epochs: 4
  eval_strategy: "no"
  distilled_size: 0
recipes:
  rank-8: {rank: 8}
  rank-16: {rank: 16}
  rank-32: {rank: 32}
  rank-64: {rank: 64}
