"""The tables and keys of the rule file. Their docstrings are the rule reference."""
