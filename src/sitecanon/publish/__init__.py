"""Replacing the live sitemap safely, and operating on what was published.

DuckDB, the HTTP client and the S3 client are imported only by the steps that use them.
"""
