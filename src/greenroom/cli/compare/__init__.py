"""`greenroom compare`: on cases, on traffic, or on results from elsewhere."""
