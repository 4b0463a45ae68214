"""The half that nobody who changes a generator may read."""
