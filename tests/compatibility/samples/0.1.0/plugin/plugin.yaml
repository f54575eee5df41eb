name: shop
release: {quality_coverage: 10}
