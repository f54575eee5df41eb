"""A rule from a sentence: what a model is told, and all that is checked of its answer."""
