"""The edge: the OTLP receiver, the JSON API, the routes of both gates, and the studio."""
