"""The Django app that joins the policy engine and the ontology to people and effects."""
