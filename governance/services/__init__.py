"""The only writers. Each change commits together with its audit row."""
