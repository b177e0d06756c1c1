"""Bearer tokens from an OIDC issuer."""
