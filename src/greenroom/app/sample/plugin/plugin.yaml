# What `greenroom release check` holds the sample to.
release:
  quality_coverage: 40
  policy: draft-policy.yaml
  backtest: {against: ungated, max_changed: 25}
