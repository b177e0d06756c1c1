"""Indexes that find the patterns a target matches without trying each in turn."""
