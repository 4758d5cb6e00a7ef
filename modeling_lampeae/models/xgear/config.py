"""The configuration of an X-Gear model."""

from dataclasses import field
from typing import Any, ClassVar

from ..backbones import check_decodes
from ..config import ExtractorConfig
from .templates import Tags

# Two tags and a short trigger, and then three tags a role.
_TEMPLATE_START, _PER_ROLE = 16, 3


class XGearConfig(ExtractorConfig):
    """Configures `XGearForArgumentExtraction` and `XGearProcessor`. `ExtractorConfig` has the other attributes.

    Attributes:
        copy_mechanism: whether the attention to the input is mixed into the next token's distribution.
        decoding: "constrained" to force the tags and write only runs of the passage's words, or "free" for the
            published form. Training takes its softmax over the same tokens: the input's, or the whole vocabulary.
        beams: hypotheses that the search keeps; 1 is greedy.
        separate_output: whether the backbone's output embeddings are not its input embeddings.
        output_transform: whether it has the dense layer of a masked-LM head before them.
    """

    model_type = "xgear"
    title: ClassVar[str] = "X-Gear"
    class_prefix: ClassVar[str] = "XGear"
    default_backbone: ClassVar[str] = "google/mt5-base"
    adjustable: ClassVar[tuple[str, ...]] = (*ExtractorConfig.adjustable, "decoding", "beams")

    backbone: Any = field(default_factory=lambda: {"model_type": "mt5"})
    # The search has already weighed each argument against [None].
    threshold: float = 0.0

    copy_mechanism: bool = True
    decoding: str = "constrained"
    beams: int = 1
    separate_output: bool = False
    output_transform: bool = False

    @property
    def constrained(self) -> bool:
        return self.decoding == "constrained"

    @property
    def widest_window(self) -> int:
        roles = max((len(event_type.slots) for event_type in self.build_schema().types), default=0)
        return super().widest_window - (_TEMPLATE_START + _PER_ROLE * roles + 1) // 2

    def build_tags(self) -> Tags:
        return Tags(self.build_schema(), self.build_backbone_config().vocab_size)

    def describe(self) -> dict[str, str]:
        search = "greedy" if self.beams == 1 else f"{self.beams} beams"
        return {"Decoding": f"{self.decoding}, {search}", "Copy mechanism": "on" if self.copy_mechanism else "off"}

    def check(self) -> None:
        super().check()
        check_decodes(self.build_backbone_config())
        self._check_choice("decoding", "constrained", "free")
        self._check_positive("beams")
