"""Business objects over a warehouse: YAML, to a checked model, to SQL, to rows and tools."""

from ontologiq.calls import ActionCall, Assessment, ReadCall
from ontologiq.effects import Handler, Webhook
from ontologiq.errors import ToolError, UnsetVariable, WarehouseUnavailable
from ontologiq.loading.folder import check_folder, read_sources
from ontologiq.loading.project import load_project
from ontologiq.loading.redaction import redact_sources
from ontologiq.model import Action, BusinessObject, Caller, Limit, Param, Project, Property
from ontologiq.runtime import Ontology
from ontologiq.seeding import seed
from ontologiq.tools import Tool

__all__ = [
    "Action",
    "ActionCall",
    "Assessment",
    "BusinessObject",
    "Caller",
    "Handler",
    "Limit",
    "Ontology",
    "Param",
    "Project",
    "Property",
    "ReadCall",
    "Tool",
    "ToolError",
    "UnsetVariable",
    "WarehouseUnavailable",
    "Webhook",
    "check_folder",
    "load_project",
    "read_sources",
    "redact_sources",
    "seed",
]
