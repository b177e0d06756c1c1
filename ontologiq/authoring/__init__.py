"""What the `secondkey ontology` commands do for a project's author."""
