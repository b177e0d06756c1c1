"""The audit chain's seals, and the workers' heartbeats."""
