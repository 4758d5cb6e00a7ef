"""Other ways to run a model: ONNX Runtime and Ray."""
