"""Tables as people save them: CSV, TSV and xlsx.

`delimited.read_delimited` and `workbook.read_workbook` give a `table.Table`;
`columns.find_columns` finds its columns; `write.csv_text` writes one.
"""
