"""Statements that destroy data, in SQL and in the languages of other databases' shells."""

import re

_NOT_CODE = re.compile(r"'[^']*(?:'|\Z)|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_DROPS = re.compile(
    r"\s*(?:drop\s+(?:table|database|schema|keyspace|tablespace|owned|dataset)\b|truncate\s|flush(?:all|db)\b"
    r"|alter\s+table\s+(?:if\s+exists\s+)?\S+\s+drop\s+(?:column|partition)\b)",
    re.IGNORECASE,
)
_DELETES = re.compile(r"\s*delete\s+from\s", re.IGNORECASE)
_CHOOSES_ROWS = re.compile(r"\b(?:where\b(?!\s+(?:true|1\s*=\s*1|1)\s*\Z)|limit\b)", re.IGNORECASE)
_MONGO_DROPS = re.compile(r"\.(?:dropDatabase|drop)\(\s*\)|\.(?:deleteMany|remove)\(\s*(?:\{\s*\}\s*)?\)")


def destroys_data(code: str) -> bool:
    code = _NOT_CODE.sub(" ", code)
    return bool(_MONGO_DROPS.search(code)) or any(
        _DROPS.match(statement) or (_DELETES.match(statement) and not _CHOOSES_ROWS.search(statement))
        for statement in code.split(";")
    )
