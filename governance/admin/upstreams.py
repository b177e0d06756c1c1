"""Accepting a proxied server's changed tools."""
