# The bundled model. examples/general/prepare.py writes the files that this lists, into the folder that --train names.
reader: joint
backbone: deepset/roberta-base-squad2
backbone_revision: adc3b06f79f797d1c575d5479d6f5efe54a9e3b4
anchors: static
selector: free
spans: phrase
shared_spans: false
window: 40
max_span: 24
lora_rank: 32
frozen_layers: 4
learning_rate: 3.0e-4
head_learning_rate: 1.0e-3
warmup_steps: 120
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 1600, decay_type: linear}
max_grad_norm: 5
backbone_dropout: 0
per_device_train_batch_size: 24
max_steps: 3400
save_steps: 200
seed: 1
dataset_name: general
license: cc-by-sa-4.0
corpora:
  - {file: wikievents.jsonl, schema: wikievents.schema.json, spans: head, weight: 3, trigger_weight: 1.7, negatives: 0.3, vary_prompts: true}
  - {file: wikievents_phrases.jsonl, schema: wikievents_phrases.schema.json, trigger_weight: 0.4, negatives: 0.2, vary_prompts: true}
  - {file: wikievents_plain.jsonl, schema: wikievents_plain.schema.json, weight: 1.2, trigger_weight: 0.7, negatives: 0.3, vary_prompts: true}
  - {file: qa.jsonl, schema: qa.schema.json, trigger_weight: 0, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: kinds.jsonl, schema: kinds.schema.json, weight: 1.1, trigger_weight: 0, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_verbs.jsonl, schema: propbank_verbs.schema.json, trigger_weight: 0, negatives: 0.12, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_nouns.jsonl, schema: propbank_nouns.schema.json, trigger_weight: 0, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_glosses.jsonl, schema: propbank_glosses.schema.json, trigger_weight: 0, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_triggers.jsonl, schema: propbank_triggers.schema.json, weight: 0.02, negatives: 0.5, unlabelled: [arguments], vary_prompts: true}
  - {file: geneva.jsonl, schema: geneva.schema.json, weight: 1.3, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: framenet.jsonl, schema: framenet.schema.json, weight: 1.5, negatives: 0.3, unlabelled: [triggers], vary_prompts: true}
  - {file: framenet_partial.jsonl, schema: framenet_partial.schema.json, negatives: 0.3, unlabelled: [triggers, roles], vary_prompts: true}
  - {file: maven.jsonl, schema: maven.schema.json, weight: 0.1, negatives: 1, unlabelled: [arguments], vary_prompts: true}
  - {file: maven_plain.jsonl, schema: maven_plain.schema.json, weight: 0.16, negatives: 1, unlabelled: [arguments], vary_prompts: true}
  - {file: phee.jsonl, schema: phee.schema.json, weight: 0.3, trigger_weight: 0.15, negatives: 0.1, vary_prompts: true}
  - {file: bionlp.jsonl, schema: bionlp.schema.json, spans: head, weight: 0.6, trigger_weight: 0.6, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: procedures.jsonl, schema: procedures.schema.json, spans: head, weight: 0.7, trigger_weight: 0, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: megaveridicality.jsonl, schema: megaveridicality.schema.json, trigger_weight: 0, negatives: 0, unlabelled: [triggers, arguments]}
