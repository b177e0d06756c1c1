"""The gateway: what agents can reach. Nothing here can approve."""
