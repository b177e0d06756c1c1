"""What running an installation takes: the broker, metrics, database roles, moving a store."""
