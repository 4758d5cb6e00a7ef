"""The architectures, registered with transformers' Auto classes so that they need no remote code."""

from typing import NamedTuple

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from ..data.errors import LampeaeError
from ..data.schema import name_key
from ..hub.remote_code import TASK
from ..models.config import ExtractorConfig
from ..models.lampeae.config import LampeaeConfig
from ..models.lampeae.model import LampeaeForArgumentExtraction
from ..models.lampeae.processor import LampeaeProcessor
from ..models.model import ExtractorModel
from ..models.processor import ExtractorProcessor
from ..models.xgear.config import XGearConfig
from ..models.xgear.model import XGearForArgumentExtraction
from ..models.xgear.processor import XGearProcessor
from .pipeline import ArgumentExtractionPipeline


class Architecture(NamedTuple):
    config: type[ExtractorConfig]
    model: type[ExtractorModel]
    processor: type[ExtractorProcessor]


ARCHITECTURES = {
    "lampeae": Architecture(LampeaeConfig, LampeaeForArgumentExtraction, LampeaeProcessor),
    "xgear": Architecture(XGearConfig, XGearForArgumentExtraction, XGearProcessor),
}


def architecture(name: str) -> Architecture:
    """Return the classes of the architecture `name`, which may be spelt as in `X-Gear`."""
    if name_key(name) not in ARCHITECTURES:
        raise LampeaeError(f"architecture must be {' or '.join(map(repr, ARCHITECTURES))}, not {name!r}")
    return ARCHITECTURES[name_key(name)]


for _name, _classes in ARCHITECTURES.items():
    AutoConfig.register(_name, _classes.config, exist_ok=True)
    AutoModel.register(_classes.config, _classes.model, exist_ok=True)
    AutoProcessor.register(_classes.config, _classes.processor, exist_ok=True)
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=ArgumentExtractionPipeline, pt_model=AutoModel)
