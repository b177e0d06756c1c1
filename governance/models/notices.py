"""Notices that have been sent."""
