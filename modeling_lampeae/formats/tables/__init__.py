"""Tables in and out: CSV, TSV, workbooks and DataFrames."""
