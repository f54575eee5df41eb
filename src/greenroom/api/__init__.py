"""The public Python API. `greenroom/__init__.py` lists its names."""
