"""The int8 backend, on ONNX Runtime."""
