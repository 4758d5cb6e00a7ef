# Little training data: 200 events of WikiEvents, or RAMS's dev set in place of its training set. Choose with --only.
common:
  backbone: facebook/bart-base
  anchors: dynamic
  eval_strategy: "no"
  distilled_size: 0
recipes:
  wikievents-200: {train_events: 200, num_train_epochs: 12}
  rams: {num_train_epochs: 5, seeds: [1]}
