"""The edge: the OTLP receiver, the JSON API and the studio."""
