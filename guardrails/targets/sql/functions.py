"""Functions that reach beyond their query: to sequences, files, servers or other SQL."""

import re

from sqlglot import exp

from guardrails.targets.model import READ, WRITE, Span
from guardrails.targets.names import split_name
from guardrails.targets.sql.findings import Findings
from guardrails.wordlists import each_means

_MEANINGS = (
    each_means("nextval setval", "sequence")
    | each_means(
        "pg_read_file pg_read_binary_file pg_ls_dir pg_stat_file lo_import load_file readfile "
        "glob file url s3 hdfs parquet_scan parquet_metadata parquet_schema sniff_csv "
        "delta_scan iceberg_scan st_read http_get fsdir httpuritype gcs",
        "reads",
    )
    | each_means("set_config", "setting")
    | each_means("writefile pg_file_write pg_file_unlink http_post http_put http_delete", "writes")
    | each_means(
        "table_to_xml table_to_xml_and_xmlschema query_table connectby dictget joinget "
        "table_changes",
        "table",
    )
    | each_means(
        "dblink dblink_exec dblink_connect dblink_open dblink_send_query query_to_xml "
        "query_to_xml_and_xmlschema schema_to_xml database_to_xml crosstab ts_stat query "
        "openquery openrowset opendatasource external_query postgres_query postgres_execute "
        "postgres_scan mysql_query mysql_execute sqlite_scan sqlite_query remote load_extension "
        "lo_export xp_cmdshell sys_exec sys_eval pg_terminate_backend pg_cancel_backend "
        "pg_reload_conf pg_promote identifier json_execute_serialized_sql "
        "crosstab2 crosstab3 crosstab4 ts_rewrite schema_to_xml_and_xmlschema pg_file_rename "
        "database_to_xml_and_xmlschema dblink_connect_u postgres_attach mysql_scan sqlite_attach "
        "mysql postgresql sqlite mongodb odbc jdbc remotesecure cluster clusterallreplicas merge "
        "executable s3cluster urlcluster reflect java_method edit getxml getxmltype "
        "system$send_email system$abort_session",
        "hides",
    )
)
_is_unit = re.compile(
    r"(?:iso|micro|milli|nano)?(?:year|quarter|month|week|day|hour|minute|second|decade|century)s?"
    r"|millennium|epoch",
    re.I,
).fullmatch
_BY_CLASS: dict[type, str] = {
    exp.ReadCSV: "read_csv",
    exp.ReadParquet: "read_parquet",
    exp.DynamicIdentifier: "identifier",
}


def read_function(call: exp.Expr, findings: Findings, span: Span) -> None:
    name = call.name.lower() if type(call) is exp.Anonymous else _BY_CLASS.get(type(call), "")
    meaning = "reads" if name.startswith("read_") else _MEANINGS.get(name)
    parent = call.parent
    if isinstance(parent, exp.Dot) and parent.this.name.lower().startswith("utl_"):
        meaning = "hides"  # Oracle's packages for files, HTTP and mail.
    if not meaning:
        return
    texts = _texts(call.this if type(call) is exp.ReadCSV else next(iter(call.expressions), None))
    if meaning == "hides" or texts is None:
        findings.unread(f"{name}(), whose effect is not shown", span)
        return
    for text in texts:
        if meaning == "sequence":
            findings.table(split_name(text) or ("?",), WRITE, span)
        elif meaning == "setting":
            if "." not in text:  # An application's own settings have a dot.
                findings.unread("a change to how the database runs", span)
        elif meaning == "table":
            findings.whole_table(split_name(text) or ("?",), READ, span)
        else:
            findings.file(text, READ if meaning == "reads" else WRITE, span)


def takes_a_table(call: exp.Expr) -> bool:
    return call.name.lower() in ("histogram", "histogram_values", "summary")


def disguised_columns(node: exp.Expr) -> list[exp.Expr]:
    """Names that may be columns, though sqlglot takes them for something else."""
    if isinstance(node, exp.Lambda):  # `f(doc -> 'key')`
        return node.expressions
    if isinstance(node, exp.Dot):  # `name.upper()`, like a function of a schema.
        return [part for part in (node.this, node.expression) if type(part) is exp.Identifier]
    unit = node.args.get("unit")  # `date_trunc(name, ...)`
    return [unit] if type(unit) is exp.Var and not _is_unit(unit.name) else []


def _texts(argument: exp.Expr | None) -> list[str] | None:
    """The strings that an argument is, or None if it is computed."""
    while isinstance(argument, exp.Cast):
        argument = argument.this
    items = argument.expressions if isinstance(argument, exp.Array) else [argument]
    known = all(isinstance(item, exp.Literal) and item.is_string for item in items)
    return [item.name for item in items if item] if known else None
