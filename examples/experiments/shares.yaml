# The LAMPEAE paper's Figure 8. Add `--anchors static`, with another output folder, for its baseline.
seeds: [1, 2, 3]
common:
  backbone: facebook/bart-base
  anchors: dynamic
  eval_strategy: "no"
  distilled_size: 0
recipes:
  1-percent: {train_events: 0.01}
  5-percent: {train_events: 0.05}
  10-percent: {train_events: 0.1}
  20-percent: {train_events: 0.2}
  50-percent: {train_events: 0.5}
  100-percent: {train_events: 1}
