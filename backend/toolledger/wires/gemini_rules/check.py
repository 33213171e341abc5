"""Judge tools as they are, by every rule in the table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.declarations import Declaration, Field, declarations_of
from toolledger.wires.gemini_rules.editing import listed
from toolledger.wires.gemini_rules.node import Node, Provider
from toolledger.wires.gemini_rules.table import DECLARATION_RULES, SCHEMA_RULES, DeclarationRule, Fault, SchemaRule


@dataclass(frozen=True, slots=True)
class Hit:
    rule: str
    tool: str
    pointer: str
    """The node that holds the bad keyword; empty for the root, and for the rules about names and counts."""
    message: str


@dataclass(frozen=True, slots=True)
class Verdicts:
    hits: tuple[Hit, ...]
    warnings: tuple[Hit, ...]


def check_tools(tools: Json, provider: Provider, *, field: Field = "parameters") -> Verdicts:
    """`field` is where the schemas are to be sent; a tool that itself says `parametersJsonSchema` is judged so."""
    each = check_each(tools, provider, field=field)
    return Verdicts(_distinct(one.hits for one in each), _distinct(one.warnings for one in each))


def check_each(tools: Json, provider: Provider, *, field: Field = "parameters") -> list[Verdicts]:
    """In the tools' order, which tells two of one name apart."""
    each = []
    for declaration in declarations_of(tools, field):
        found: dict[str, list[Hit]] = {"settled": [], "disputed": []}
        for rule, pointer, fault in _faults(declaration, provider):
            message = rule.message.format(listed(fault) if isinstance(fault, list) else "the node")
            found[rule.scope[provider]].append(Hit(rule.id, declaration.name, pointer, message))
        each.append(Verdicts(_distinct([found["settled"]]), _distinct([found["disputed"]])))
    return each


def _distinct(groups: Iterable[Iterable[Hit]]) -> tuple[Hit, ...]:
    first: dict[tuple[str, str, str], Hit] = {}
    for hit in chain.from_iterable(groups):
        first.setdefault((hit.rule, hit.tool, hit.pointer), hit)
    return tuple(first.values())


def _faults(declaration: Declaration, provider: Provider) -> Iterator[tuple[DeclarationRule | SchemaRule, str, Fault]]:
    for declaration_rule in DECLARATION_RULES:
        if fault := declaration_rule.detect(declaration):
            yield declaration_rule, "", fault
    is_closed = declaration.field == "parameters"
    rules = [rule for rule in SCHEMA_RULES if provider in rule.scope and (is_closed or rule.binds_json_schema)]
    waiting = [] if declaration.schema is None else [Node(declaration.schema, provider)]
    while waiting:
        node = waiting.pop()
        for rule in rules:
            if fault := rule.detect(node):
                yield rule, node.pointer, fault
        children = [Node(holder[key], provider, pointer, node.depth + 1) for holder, key, pointer in node.children()]
        waiting += reversed(children)
