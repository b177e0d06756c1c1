import pytest

from ontologiq import Ontology, check_folder
from tests.ontologiq.warehouses import ADAPTERS, claims_project


@pytest.fixture(scope="session", params=ADAPTERS)
def claims(request, tmp_path_factory):
    """The claims project on each warehouse. It is shared, so tests must not change its data."""
    with (
        claims_project(tmp_path_factory.mktemp("claims"), request.param) as folder,
        Ontology(check_folder(folder)) as ontology,
    ):
        yield ontology
