"""Runs a `python:` device for opsieve. adapters/python is the other end; neither is public."""
