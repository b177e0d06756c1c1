"""What a word in a property or state means. The loader and the query builder must agree."""

from collections.abc import Mapping

from sqlglot import exp

from ontologiq.expressions import in_subquery
from ontologiq.model import Property


def named_property(
    column: exp.Column, properties: Mapping[str, Property], owner: Property | None
) -> Property | None:
    """The property that `column` names, or None if it is a source column."""
    if column.table or (owner and owner.column):
        return None
    prop = properties.get(column.name)
    if prop is None or (owner and prop.name == owner.name):
        return None
    # Where property and column are one, SQL's own scoping says which table a subquery means.
    return None if prop.column == prop.name and in_subquery(column) else prop
