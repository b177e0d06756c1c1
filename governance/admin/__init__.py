"""The console: the only place that can approve."""
