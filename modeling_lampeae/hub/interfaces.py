"""What publishing needs from a model's config. The config classes import this package, so it cannot import them."""

from typing import Any, Protocol

from ..data.schema import Schema


class ModelConfig(Protocol):
    """The part of `ExtractorConfig` that cards and pushes read."""

    backbone_name: str | None
    backbone_revision: str | None
    fine_tuned: bool
    started_from: str | None
    license: str | None
    credits: list[str] | None
    provenance: dict[str, Any] | None
    scripts: list[str] | None
    window: int
    max_span: int
    threshold: float
    calibration: list[float] | None
    # Only a config that `uses_prior` has the first of these, and only one that `finds_triggers` the others.
    prior_name: str | None
    trigger_types: list[str] | None
    trigger_threshold: float

    @property
    def title(self) -> str: ...

    @property
    def uses_prior(self) -> bool: ...

    @property
    def finds_triggers(self) -> bool: ...

    @property
    def takes_schema(self) -> bool: ...

    @property
    def judges_factuality(self) -> bool: ...

    def describe(self) -> dict[str, str]: ...

    def build_schema(self) -> Schema: ...
