"""The faults that nobody who changes a generator may read."""
