"""Lending a draft to a pool of nodes, for as long as a test or a comparison lives."""
