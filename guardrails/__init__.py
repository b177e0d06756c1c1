"""What does this call touch, and what do the policies say? No Django, and no I/O while deciding."""

from guardrails.classes import CLASS_FILE_SUFFIXES, is_class_file
from guardrails.decision import Decision, Reason, Verdict
from guardrails.document import POLICY_TYPES, check_policy, read_policy_file, read_policy_text
from guardrails.engine import Engine, check_ontological_guardrails
from guardrails.linting import Finding, lint
from guardrails.protection import Protected
from guardrails.starter import STARTING_POLICY
from guardrails.targets.model import Target
from guardrails.targets.names import table_targets

__all__ = [
    "CLASS_FILE_SUFFIXES",
    "POLICY_TYPES",
    "STARTING_POLICY",
    "Decision",
    "Engine",
    "Finding",
    "Protected",
    "Reason",
    "Target",
    "Verdict",
    "check_ontological_guardrails",
    "check_policy",
    "is_class_file",
    "lint",
    "read_policy_file",
    "read_policy_text",
    "table_targets",
]
