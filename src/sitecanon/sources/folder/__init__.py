"""A static site's folder as a list of URLs."""
