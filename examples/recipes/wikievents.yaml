# The model that `load("wikievents")` opens. Settings that are not here are the defaults.
dataset_name: WikiEvents
backbone: facebook/bart-base
anchors: dynamic
backbone_revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
prior: HuggingFaceTB/SmolLM2-135M-Instruct
prior_revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
# The documents without an event are unlabelled.
skip_empty_records: true
num_train_epochs: 5
seed: 1
