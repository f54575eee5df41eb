"""Notification rules, and the sending of what they queue."""
