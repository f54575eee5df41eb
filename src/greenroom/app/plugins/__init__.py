"""A plugin from draft to installed."""
