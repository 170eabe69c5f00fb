"""Origins, encoding, column types, path templates and locale codes."""
