"""Reads other tools' files for `opsieve import` and `opsieve judge`. See docs/guide/import.md.

It knows no operator, needs only the standard library, and runs nothing that a file holds.
"""
