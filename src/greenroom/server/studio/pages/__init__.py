"""One module for each part of the studio. Its `pages` are served by being here."""
