"""The pages for people who manage policies, rights and agents."""

from governance.admin.manage import (  # noqa: F401 - they register their pages
    agents,
    entries,
    ontology,
    people,
    queues,
    releases,
    trials,
)
