"""Recordings of a job: its model's answers, its tools' results, and what people said."""
