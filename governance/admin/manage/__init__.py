"""The pages for people who manage policies, rights and agents."""
