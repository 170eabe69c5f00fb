"""Tables in files: CSV, lists of URLs, JSON, JSON Lines, Parquet and spreadsheets."""
