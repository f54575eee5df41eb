"""Rules from plain English."""
