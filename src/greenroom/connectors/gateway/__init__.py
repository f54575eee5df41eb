"""The model gateway: what a harness's SDK takes for its provider."""
