# LAMPEAE, trained on English for use in other languages.
dataset_name: WikiEvents
backbone: FacebookAI/xlm-roberta-base
anchors: dynamic
find_triggers: false
num_train_epochs: 2
seed: 1
