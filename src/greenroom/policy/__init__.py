"""The tool policy: its rules, the one decision function, and what is worked out from them."""
