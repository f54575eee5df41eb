"""Reading, checking and editing a plugin's files through the edge."""
