"""The pages for people who approve and audit."""
