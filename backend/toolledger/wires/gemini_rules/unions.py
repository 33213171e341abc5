"""Rewrites that join or split schemas: references, `allOf`, `oneOf`, `anyOf`, type lists and tuples."""

from urllib.parse import unquote

from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.editing import Edit, EditableNode, listed, quoted
from toolledger.wires.gemini_rules.node import KEYWORDS_OF, Schema, is_number, type_named, type_of

_ANNOTATIONS = ("title", "description", "default", "example", "examples", "$comment")
_DEFINITIONS = ("$defs", "definitions")
_TOO_LARGE = "writing it out would make the schema too large"
_TYPED_KEYWORDS = {keyword for keywords in KEYWORDS_OF.values() for keyword in keywords}


def inline_reference(node: EditableNode) -> Edit:
    if "$ref" not in node.schema:
        return Edit(f"{listed(node.take(*_DEFINITIONS))} removed; each use is written out")
    reference = node.schema.pop("$ref")
    target = _resolve(node.source.root, reference)
    if not isinstance(target, dict | bool):
        return node.encode(f"{quoted(reference)} is not in this schema")
    if id(target) in node.inlined:
        return Edit(f"{quoted(reference)} is written out here already")
    if isinstance(target, dict) and id(target) in node.enclosing:
        node.schema.setdefault("type", target.get("type"))
        node.tell(f"Shaped like the enclosing {quoted(reference.rpartition('/')[2])}.")
        return node.encode(f"{quoted(reference)} contains itself")
    body = _without_definitions(target)
    if not node.source.may_copy([body, _without_definitions(node.schema)]):
        return node.encode(_TOO_LARGE)
    node.inlined.add(id(target))
    return _join(node, [body], f"{quoted(reference)} written out")


def _without_definitions(schema: Json) -> Json:
    return {key: schema[key] for key in schema if key not in _DEFINITIONS} if isinstance(schema, dict) else schema


def _resolve(root: Json, reference: Json) -> Json:
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    target = root
    for token in unquote(reference).split("/")[1:]:
        if isinstance(target, list) and token.isdecimal() and len(token) < 10 and int(token) < len(target):
            target = target[int(token)]
        elif isinstance(target, dict):
            target = target.get(token.replace("~1", "/").replace("~0", "~"))
        else:
            return None
    return target


def _join(node: EditableNode, others: list[Json], message: str) -> Edit:
    if any(other is False for other in others):
        return node.drop()
    joined, lost = _intersection([node.schema, *others])
    node.become(joined)
    return Edit(f"{message}; only the first {listed(lost)} is kept" if lost else message, lossy=bool(lost))


def _intersection(schemas: list[Json]) -> tuple[Schema, list[str]]:
    """One schema for what all of them ask, and the keywords on which a later one had to give way."""
    said: dict[str, list[Json]] = {}
    for schema in schemas:
        for keyword, value in schema.items() if isinstance(schema, dict) else ():
            said.setdefault(keyword, []).append(value)
    joined, lost, postponed = {}, [], []
    for keyword, values in said.items():
        first, *later = values
        joined[keyword] = first
        if keyword in _ANNOTATIONS or all(value == first for value in later):
            continue
        if keyword == "$ref":
            postponed = [{"$ref": value} for value in later]
        elif (combined := _combined(keyword, values)) is not None:
            joined[keyword] = combined
        else:
            lost.append(keyword)
    if postponed:
        pending = joined.get("allOf")
        joined["allOf"] = [*(pending if isinstance(pending, list) else ()), *postponed]
    return joined, lost


def _combined(keyword: str, values: list[Json]) -> Json:
    kinds = {type_of(value) for value in values}
    if keyword == "properties" and kinds == {"object"}:
        by_name: dict[str, list[Json]] = {}
        for properties in values:
            for name, schema in properties.items():
                by_name.setdefault(name, []).append(schema)
        return {name: each[0] if len(each) == 1 else {"allOf": each} for name, each in by_name.items()}
    if keyword == "items" and kinds == {"object"}:
        return {"allOf": values}
    if keyword in ("required", "allOf") and kinds == {"array"}:
        return _distinct([member for value in values for member in value])
    if keyword in ("type", "enum"):
        first, *later = (value if isinstance(value, list) else [value] for value in values)
        allowed = set.intersection(*({repr(member) for member in members} for members in later))
        common = [member for member in first if repr(member) in allowed]
        return common[0] if keyword == "type" and len(common) == 1 else common or None
    if keyword[:3] in ("min", "max") and all(map(is_number, values)):
        return max(values) if keyword.startswith("min") else min(values)
    return None


def _distinct(values: list[Json]) -> list[Json]:
    return list({repr(value): value for value in values}.values())


def replace_combinator(node: EditableNode) -> Edit:
    if "allOf" in node.schema:
        return _join(node, node.schema.pop("allOf"), "`allOf` merged into one schema")
    branches = node.schema.pop("oneOf")
    if "anyOf" in node.schema:
        node.tell(f"Also matches exactly one of {quoted(branches)}.")
        return Edit("`oneOf` beside `anyOf` moved to the description", lossy=True)
    node.schema["anyOf"] = branches
    kinds = {type_named(branch.get("type")) if isinstance(branch, dict) else None for branch in branches}
    is_disjoint = len(kinds - {None}) == len(branches) and not {"integer", "number"} <= kinds
    return Edit("`oneOf` became `anyOf`", lossy=not is_disjoint)


def push_siblings(node: EditableNode) -> Edit:
    branches = node.schema.pop("anyOf")
    if node.depth == 0 and node.properties and all(_only_requires(branch) for branch in branches):
        node.tell(f"Give all of one of these sets: {quoted([branch['required'] for branch in branches])}.")
        return Edit("the choice of required properties moved to the description", lossy=True)
    others = [branch for branch in branches if branch != {"type": "null"}]
    if len(others) == 1:
        if len(branches) > 1:
            node.schema["nullable"] = True
        return _join(node, others, "`anyOf` with one branch that is not null became one node")
    if not node.source.may_copy(node.schema, times=len(branches)):
        return node.encode(_TOO_LARGE)
    siblings = node.schema
    joined = [_with_siblings(branch, siblings) for branch in branches]
    node.become({"anyOf": [branch for branch, _ in joined]})
    return Edit(f"{listed(siblings)} moved into the branches", lossy=any(lost for _, lost in joined))


def _only_requires(branch: Json) -> bool:
    return isinstance(branch, dict) and branch.keys() == {"required"}


def _with_siblings(branch: Json, siblings: Schema) -> tuple[Json, list[str]]:
    if not isinstance(branch, dict):
        return (siblings if branch is True else branch), []
    kind = type_named(branch.get("type"))
    joined, lost = _intersection([branch, _about(kind, siblings) if kind else siblings])
    if "description" in siblings and branch.get("description", siblings["description"]) != siblings["description"]:
        joined["description"] = f"{siblings['description']} {branch['description']}"
    return joined, lost


def _about(kind: str, schema: Schema) -> Schema:
    """The part of a schema that says something about values of one type."""
    own = KEYWORDS_OF.get(kind, ())
    kept = {key: value for key, value in schema.items() if key in own or key not in _TYPED_KEYWORDS}
    kinds = {kind, "integer"} if kind == "number" else {kind}
    if "default" in kept and type_of(kept["default"]) not in {*kinds, "null"}:
        del kept["default"]
    if isinstance(kept.get("enum"), list):
        kept["enum"] = [member for member in kept["enum"] if type_of(member) in kinds]
    return kept


def split_type_list(node: EditableNode) -> Edit:
    names = _distinct(["null" if name is None else name for name in node.schema.pop("type")])
    others = [name for name in names if type_named(name) != "null"]
    allows_null = None in (node.members or [node.schema.get("const")])
    if others and others != names and allows_null:
        node.schema["nullable"] = True
    if len(others) <= 1:
        node.become({"type": (others or names)[0], **node.schema} if names else node.schema)
        return Edit(f"{quoted(names)} became one type")
    if "anyOf" in node.schema:
        return Edit(f"{quoted(names)} left to the branches", lossy=True)
    node.schema["anyOf"] = [{"type": name} for name in others]
    if _TYPED_KEYWORDS.intersection(node.schema) and (moved := push_siblings(node)).lossy:
        return moved
    return Edit(f"{quoted(names)} became `anyOf`")


def flatten_tuple(node: EditableNode, keyword: str = "items") -> Edit:
    members = node.schema.pop(keyword)
    rest = node.schema.pop("additionalItems" if keyword == "items" else "items", True)
    if rest is False:
        node.schema.setdefault("maxItems", len(members))
    choices = _distinct([*members, rest] if isinstance(rest, dict) else members)
    node.schema["items"] = {"anyOf": choices} if len(choices) > 1 else choices[0] if choices else rest is not False
    if len(choices) <= 1:
        return Edit("the tuple's equal members became one `items`")
    node.tell(f"The items, in order: {quoted(members)}.")
    return Edit("the tuple's members became `anyOf`, and their order moved to the description", lossy=True)
