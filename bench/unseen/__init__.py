"""Faults that are modelled on real fixes. See docs/internals/unseen-faults.md."""
