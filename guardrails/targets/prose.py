"""Telling SQL from prose, where a text may be either, before any parser is loaded."""

import re

opens_like_sql = re.compile(
    r"[\s\ufeff(;]*+(?:--|/\*|#|(?:select|with|insert|update|delete|merge|replace|create|alter|drop"
    r"|truncate|copy|explain|call|do|exec|execute|grant|revoke|begin|start|set|use|table|from"
    r"|attach|load|rename|lock|pragma|show|describe|declare|prepare|values|commit|summarize"
    r"|vacuum\s+(?:into|full))\b)",
    re.I,
).match
is_plainly_sql = re.compile(
    r"\b(?:(?:delete\s+from|insert\s+into|merge\s+into|(?:drop|alter|truncate)\s+table)\s"
    r"|truncate\s+[\w.]+;?$"
    r"|drop\s+(?:schema|database)\s|update\s+\S{1,200}\s+set\s|select\s.{1,500}\sfrom\s)",
    re.I | re.S,
).search
