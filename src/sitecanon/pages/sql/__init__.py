"""The rules, compiled to DuckDB SQL.

`policy` and `urls` define what a value means. SQL takes only the plain values that it provably treats alike, and
hands every other one to that same Python code, in batches.
"""
