"""The gateway, console and worker as operating-system processes."""
