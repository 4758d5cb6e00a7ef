"""LAMPEAE: a reader, probes and a selector, each chosen by the config."""
