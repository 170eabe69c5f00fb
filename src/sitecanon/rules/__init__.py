"""`site.toml` to validated, frozen rules."""
