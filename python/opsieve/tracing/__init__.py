"""Runs a golden on bounded tensors, and tells reference/traced what it did.

A bounded tensor holds an id for each of its numbers. PyTorch moves the ids as it would the values.
Arithmetic only records its operands' ids: opsieve's own primitives compute every bound.
"""
