# The bundled model's first stage. examples/general/prepare.py writes its files, into the folder that --train names.
reader: joint
backbone: deepset/roberta-base-squad2
backbone_revision: adc3b06f79f797d1c575d5479d6f5efe54a9e3b4
anchors: static
selector: free
spans: phrase
shared_spans: false
threshold: 0.15
trigger_threshold: 0.6
window: 40
max_span: 24
lora_rank: 16
frozen_layers: 2
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
warmup_steps: 80
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 1100, decay_type: linear}
max_grad_norm: 5
backbone_dropout: 0
per_device_train_batch_size: 12
max_steps: 1700
save_steps: 100
seed: 1
dataset_name: general
license: cc-by-sa-4.0
credits:
  - "Base model: deepset/roberta-base-squad2, by deepset. CC BY 4.0"
  - "PropBank on the English Web Treebank: Palmer et al. 2005; Pradhan et al. 2022; Silveira et al. 2014. CC BY-SA 4.0"
  - "FrameNet 1.7's definitions and their examples: Baker, Fillmore and Lowe 1998. CC BY 3.0"
  - "QANom and QA-SRL Gold Standard: Klein et al. 2020; Roit et al. 2020. MIT"
  - "WikiEvents: Li, Ji and Han 2021. MIT"
  - "GENEVA: Parekh et al. 2023. CC BY 3.0"
  - "MAVEN: Wang et al. 2020. Its repository is under MIT"
  - "PHEE: Sun et al. 2022. MIT"
  - "BioNLP 2011 EPI and ID, and 2013 GE: Ohta et al. 2011; Pyysalo et al. 2011; Kim, Wang and Yamamoto 2013. CC BY 3.0"
  - "BioNLP 2013 CG and PC: Pyysalo et al. 2013; Ohta et al. 2013. CC BY-SA 3.0"
  - "Wet Lab Protocols and Materials Science Procedural Text: Kulkarni et al. 2018; Mysore et al. 2019. MIT"
  - "UDS It Happened: Rudinger, White and Van Durme 2018; White et al. 2016. CC BY-SA 4.0"
  - "MegaVeridicality: White and Rawlins 2018; White, Rudinger, Rawlins and Van Durme 2018. CC BY-SA 4.0"
corpora:
  - {file: wikievents.jsonl, schema: wikievents.schema.json, weight: 0.5, trigger_weight: 0.25, spans: head, negatives: 0.3, vary_prompts: true}
  - {file: wikievents_phrases.jsonl, schema: wikievents_phrases.schema.json, weight: 0.3, trigger_weight: 0.15, negatives: 0.2, vary_prompts: true}
  - {file: wikievents_plain.jsonl, schema: wikievents_plain.schema.json, weight: 0.4, trigger_weight: 0.2, negatives: 0.3, vary_prompts: true}
  - {file: qa.jsonl, schema: qa.schema.json, weight: 0.24, trigger_weight: 0, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: kinds.jsonl, schema: kinds.schema.json, weight: 0.22, trigger_weight: 0, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_verbs.jsonl, schema: propbank_verbs.schema.json, weight: 0.2, trigger_weight: 0, negatives: 0.12, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_nouns.jsonl, schema: propbank_nouns.schema.json, weight: 0.25, trigger_weight: 0, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_glosses.jsonl, schema: propbank_glosses.schema.json, weight: 0.2, trigger_weight: 0, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: propbank_triggers.jsonl, schema: propbank_triggers.schema.json, weight: 0.008, trigger_weight: 0.2, negatives: 0.5, unlabelled: [arguments], vary_prompts: true}
  - {file: geneva.jsonl, schema: geneva.schema.json, weight: 0.5, trigger_weight: 0.3, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: framenet.jsonl, schema: framenet.schema.json, weight: 0.7, trigger_weight: 0.5, negatives: 0.3, unlabelled: [triggers], vary_prompts: true}
  - {file: framenet_partial.jsonl, schema: framenet_partial.schema.json, weight: 0.15, trigger_weight: 0.2, negatives: 0.3, unlabelled: [triggers, roles], vary_prompts: true}
  - {file: maven.jsonl, schema: maven.schema.json, weight: 0.025, trigger_weight: 0.18, negatives: 1, unlabelled: [arguments], vary_prompts: true}
  - {file: maven_plain.jsonl, schema: maven_plain.schema.json, weight: 0.05, trigger_weight: 0.3, negatives: 1, unlabelled: [arguments], vary_prompts: true}
  - {file: phee.jsonl, schema: phee.schema.json, weight: 0.06, trigger_weight: 0.03, negatives: 0.1, vary_prompts: true}
  - {file: bionlp.jsonl, schema: bionlp.schema.json, weight: 0.12, trigger_weight: 0.1, spans: head, negatives: 0.2, unlabelled: [triggers], vary_prompts: true}
  - {file: procedures.jsonl, schema: procedures.schema.json, weight: 0.15, trigger_weight: 0, spans: head, negatives: 0, unlabelled: [triggers], vary_prompts: true}
  - {file: megaveridicality.jsonl, schema: megaveridicality.schema.json, weight: 0.6, trigger_weight: 0, negatives: 0, unlabelled: [triggers, arguments]}
