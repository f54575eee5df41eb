"""A corpus: what its fixtures declare, the judge that holds them to it, and the scorecard."""
