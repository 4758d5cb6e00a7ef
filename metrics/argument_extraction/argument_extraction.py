"""The script that `evaluate.load` looks for. The metric itself is in the package."""

from modeling_lampeae.evaluation.metric import ArgumentExtraction

__all__ = ["ArgumentExtraction"]
