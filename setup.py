import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.search(r'__version__ = "(.+)"', (HERE / "modeling_lampeae/__init__.py").read_text(encoding="utf-8"))[1]

EXTRAS = {
    "demo": ["gradio>=6.34,<7"],
    "heads": ["spacy>=3.8"],
    "onnx": ["filelock", "onnx>=1.24", "onnx-ir>=1.2", "onnxruntime>=1.32", "onnxscript>=0.7"],
    "plot": ["matplotlib"],
    "ray": ["ray[data]>=2.61"],
    "dev": [
        "build",
        "import-linter",
        "mypy",
        "playwright",
        "pytest",
        "pytest-xdist",
        "ruff",
        "scipy-stubs",
        "types-PyYAML",
        "types-regex",
        "types-tqdm",
    ],
}
EXTRAS["all"] = sorted({requirement for extra in EXTRAS.values() for requirement in extra})

setup(
    name="lampeae",
    version=VERSION,
    description="Event extraction for any schema, on Hugging Face",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    # The code, and the weights in modeling_lampeae/pretrained/general.
    license="Apache-2.0 AND CC-BY-SA-4.0",
    python_requires=">=3.14",
    packages=find_packages(include=["modeling_lampeae", "modeling_lampeae.*"]),
    package_data={"modeling_lampeae": ["py.typed", "pretrained/*/*", "viewer/assets/*"]},
    entry_points={"console_scripts": ["lampeae = modeling_lampeae.cli:main"]},
    install_requires=[
        "accelerate>=1.16",
        "datasets>=5.3",
        "evaluate>=0.4.6",
        "filelock",
        "huggingface-hub>=2.9",
        "ijson>=3.6",
        "openpyxl>=3.1",
        "pandas",
        "peft>=0.22",
        # This and sentencepiece read the tokenizer of X-Gear's default backbone, which has no tokenizer.json.
        "protobuf",
        "pyarrow",
        "pyyaml",
        "regex",
        "safetensors",
        "scipy",
        "sentencepiece",
        "torch>=2.13",
        "tqdm",
        "transformers>=5.27,<6",
    ],
    extras_require=EXTRAS,
    classifiers=["Programming Language :: Python :: 3", "Topic :: Text Processing :: Linguistic"],
)
