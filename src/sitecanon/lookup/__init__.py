"""Finding the rows for one URL."""
