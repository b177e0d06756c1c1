"""Carrying out what was approved. Only the worker runs this code."""
