"""Runs `opsieve check` on a Ray cluster, with one shard on each card."""
