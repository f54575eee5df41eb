"""Runs agents and flows as durable jobs. It reaches the world only through `ports.py`."""
