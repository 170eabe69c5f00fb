"""SQL, files, JSON APIs and Python objects: whole, as Arrow batches, or one row at a time."""
