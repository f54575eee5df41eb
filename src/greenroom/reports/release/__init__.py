"""The release report: its checks, the verdict that their rows give, and its forms."""
