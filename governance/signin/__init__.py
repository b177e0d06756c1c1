"""Signing in to the console: throttled passwords, one-time codes and single sign-on."""
