"""What a crawler should be told about one URL. Pure functions: rows come from a look-up that the caller gives."""
