"""Requesting a running site's pages into tables, and the queries that find faults in those tables."""
