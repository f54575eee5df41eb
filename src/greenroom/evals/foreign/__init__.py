"""Other tools' tests as cases. `read.py` holds the table of formats."""
