"""The base classes of every architecture, and their backbones."""
