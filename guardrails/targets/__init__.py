"""What a call touches: its arguments, shell and SQL, read into targets."""
