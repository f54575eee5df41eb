"""From a brief to a checked flow, and the corpus that holds this to its outcomes."""
