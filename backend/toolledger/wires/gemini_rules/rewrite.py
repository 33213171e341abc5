"""Rewrite tools into what the provider accepts as `parameters`, and convert calls between the two forms."""

from dataclasses import dataclass, replace

from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import arguments
from toolledger.wires.gemini_rules.declarations import Declaration, declarations_of, fingerprint
from toolledger.wires.gemini_rules.editing import EditableNode, OfferedSchema
from toolledger.wires.gemini_rules.node import Provider, Schema
from toolledger.wires.gemini_rules.table import DECLARATION_RULES, DUPLICATE_NAME, SCHEMA_RULES


@dataclass(frozen=True, slots=True)
class Change:
    rule: str
    pointer: str
    """Where the node stands once its ancestors are rewritten."""
    message: str
    lossy: bool


@dataclass(frozen=True, slots=True)
class RewrittenTool:
    offered_name: str
    name: str
    description: str
    schema: Schema | None
    """None for a tool that takes no parameters."""
    changes: tuple[Change, ...]
    marked: Schema | None = None
    """The schema with its marks, where calls need converting."""

    @property
    def declaration(self) -> Json:
        fields = {"description": self.description, "parameters": self.schema}
        return {"name": self.name, **{key: value for key, value in fields.items() if value}}


class RewrittenTools:
    def __init__(self, tools: list[RewrittenTool], positions: list[int]) -> None:
        self.tools = tuple(tools)
        self.of_each_offered = tuple(tools[position] for position in positions)
        self._by_name = {tool.name: tool for tool in tools}
        self._by_offered_name = {tool.offered_name: tool for tool in reversed(tools)}

    def from_model(self, name: str, given: Json) -> tuple[str, Json]:
        """A call of the model's, as the client's own tool expects it."""
        tool = self._by_name.get(name)
        if tool is None:
            return name, given
        return tool.offered_name, arguments.from_model(tool.marked, given) if tool.marked else given

    def to_model(self, name: str, given: Json) -> tuple[str, Json]:
        """A call in the client's history, as the model wrote it."""
        tool = self._by_offered_name.get(name)
        marked = tool.marked if tool else None
        return self.name_for(name), arguments.to_model(marked, given) if marked else given

    def name_for(self, offered_name: str) -> str:
        """History also names tools that are no longer offered."""
        tool = self._by_offered_name.get(offered_name)
        return tool.name if tool else _renamed(Declaration(offered_name, "", None, "parameters", 0, 0), [])


def rewrite_tools(tools: Json, provider: Provider) -> RewrittenTools:
    """The offered tools are left untouched. Of identical ones the first is kept; no other tool is ever dropped."""
    declarations = declarations_of(tools, "parameters")
    repeated = {declaration.name for declaration in declarations if declaration.earlier}
    positions: dict[bytes | str, int] = {}
    identities = []
    taken: set[str] = set()
    rewritten: list[RewrittenTool] = []
    for declaration in declarations:
        identity = fingerprint(declaration) if declaration.name in repeated else declaration.name
        identities.append(identity)
        if identity in positions:
            first = rewritten[positions[identity]]
            change = Change(DUPLICATE_NAME.id, "", "an identical tool is sent only once", lossy=False)
            rewritten[positions[identity]] = replace(first, changes=tuple(dict.fromkeys((*first.changes, change))))
            continue
        changes: list[Change] = []
        name = _renamed(replace(declaration, earlier=0), changes)
        while name in taken:
            name = _renamed(replace(declaration, name=name, earlier=1), changes)
        taken.add(name)
        positions[identity] = len(rewritten)
        schema = _rewritten_root(declaration.schema, provider, changes)
        marked = schema if arguments.has_marks(schema) else None
        plain = arguments.unmarked(schema)
        rewritten.append(RewrittenTool(declaration.name, name, declaration.description, plain, tuple(changes), marked))
    return RewrittenTools(rewritten, [positions[identity] for identity in identities])


def _renamed(declaration: Declaration, changes: list[Change]) -> str:
    for rule in DECLARATION_RULES:
        if rule.rewrite and rule.detect(declaration):
            name = rule.rewrite(declaration)
            changes.append(Change(rule.id, "", f"sent as `{name}`, and named back in each call", lossy=False))
            return name
    return declaration.name


def _rewritten_root(schema: Json, provider: Provider, changes: list[Change]) -> Schema | None:
    if schema is None:
        return None
    return _rewritten(EditableNode(schema, provider, source=OfferedSchema(schema), inlined={id(schema)}), changes)


def _rewritten(node: EditableNode, changes: list[Change]) -> Schema | None:
    """The node and all below it, or None where it is to be left out."""
    node.become(node.value)
    while True:
        while not node.dropped and _apply_first_rule(node, changes):
            pass
        if node.dropped:
            return None
        # Losing a child can break a rule here, such as an object's need for properties.
        if not _rewrite_children(node, changes):
            return node.schema


def _apply_first_rule(node: EditableNode, changes: list[Change]) -> bool:
    for rule in SCHEMA_RULES:
        is_due = (node.provider in rule.scope and rule.detect(node)) or (
            rule.also_rewrites and rule.also_rewrites(node)
        )
        if is_due and rule.rewrite and (edit := rule.rewrite(node)):
            changes.append(Change(rule.id, node.pointer, *edit))
            return True
    return False


def _rewrite_children(node: EditableNode, changes: list[Change]) -> bool:
    """Returns whether any child was left out."""
    schema = node.schema
    for keyword in node.present("properties", "anyOf"):
        schema[keyword] = schema[keyword].copy()
    enclosing = node.enclosing | node.inlined
    left_out = []
    for holder, key, pointer in list(node.children()):
        child = EditableNode(holder[key], node.provider, pointer, node.depth + 1, enclosing, source=node.source)
        holder[key] = _rewritten(child, changes)
        if holder[key] is None:
            left_out.append((holder, key))
    for holder, key in reversed(left_out):
        del holder[key]
        if holder is schema:
            schema.update({"maxItems": 0} if key == "items" else {key: False})
    node.dropped = schema.get("anyOf") == []
    return bool(left_out)
