"""Asking a running site, and comparing its answers with what is expected."""
