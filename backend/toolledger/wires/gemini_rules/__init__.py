"""What Gemini and Vertex AI refuse in a function declaration, and how to say the same thing so that they accept it.

A *hit* breaks a settled rule, and a *warning* one whose evidence is disputed. A *change* is one rewrite of one node.
`table.py` holds every rule; `check.py` and `rewrite.py` only walk it.
"""

from toolledger.wires.gemini_rules.check import Hit, Verdicts, check_each, check_tools
from toolledger.wires.gemini_rules.declarations import MAX_DECLARATIONS, Field, tools_in
from toolledger.wires.gemini_rules.node import Provider
from toolledger.wires.gemini_rules.rewrite import Change, RewrittenTool, RewrittenTools, rewrite_tools
from toolledger.wires.gemini_rules.table import RULES

__all__ = [
    "MAX_DECLARATIONS",
    "RULES",
    "Change",
    "Field",
    "Hit",
    "Provider",
    "RewrittenTool",
    "RewrittenTools",
    "Verdicts",
    "check_each",
    "check_tools",
    "rewrite_tools",
    "tools_in",
]
