"""How well a model drafts the flows of a corpus: drift, rows, recorded answers, the report."""
