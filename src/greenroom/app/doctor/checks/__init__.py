"""One file for each check. `table.py` lists them."""
