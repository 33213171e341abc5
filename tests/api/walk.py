"""Asks a server everything that it can be asked, as read off its schema, its routes and its MCP tools."""

import base64
import itertools
import json
import math
import re
from datetime import UTC, datetime, timedelta

from graphql import (
    build_client_schema,
    get_introspection_query,
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
    is_required_input_field,
    print_ast,
)

UUID = re.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NEAREST_TYPES = 5
HASH = re.compile("(?<![0-9a-f])(?:[0-9a-f]{64}|[0-9a-f]{32})(?![0-9a-f])")


def read_schema(workspace):
    return build_client_schema(workspace.ask(get_introspection_query()))


def operation(kind, name, field, max_types=math.inf):
    """Selects every field of every type that the root field leads to. Relations are followed once for each type."""
    selections, queue, fragments = {}, [get_named_type(field.type)], []
    expanded = set(queue)
    while queue and not is_leaf_type(queue[0]):
        owner, leaves, relations = queue.pop(0), ["__typename"], []
        for member, definition in owner.fields.items():
            assert not any(map(is_required_argument, definition.args.values())), f"teach the walk {owner}.{member}"
            target = get_named_type(definition.type)
            if is_leaf_type(target):
                leaves.append(member)
            elif target in expanded:
                relations.append(f"{member} {{ ...{target} }}")
            elif len(expanded) < max_types:
                relations.append(f"{member} {{ ...{target}Whole }}")
                queue.append(target)
                expanded.add(target)
        selections[owner] = f"{{ ...{owner}Whole }}"
        fragments.append(f"fragment {owner} on {owner} {{ {' '.join(leaves)} }}")
        fragments.append(f"fragment {owner}Whole on {owner} {{ ...{owner} {' '.join(relations)} }}")
    declared = ", ".join(f"${key}: {argument.type}{_default(argument)}" for key, argument in field.args.items())
    passed = ", ".join(f"{key}: ${key}" for key in field.args)
    head = f"{kind}({declared}) {{ {name}({passed})" if field.args else f"{kind} {{ {name}"
    return f"{head} {selections.get(get_named_type(field.type), '')} }} {' '.join(fragments)}"


def _default(argument):
    return f" = {print_ast(argument.default.literal)}" if argument.default else ""


def argument_sets(members, clues):
    """Each value of each argument or filter condition, beside what the others require."""
    needed = {
        name: list(_values(member.type, name, clues))
        for name, member in members.items()
        if is_required_argument(member) or is_required_input_field(member)
    }
    yield from (dict(zip(needed, values, strict=True)) for values in itertools.product(*needed.values()))
    least = {name: values[0] for name, values in needed.items()}
    for name in members.keys() - needed.keys() - {"first"}:
        yield from (least | {name: value} for value in _values(members[name].type, name, clues))


def _values(kind, name, clues):
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return [[value] for value in _values(kind.of_type, name, clues)]
    if is_input_object_type(kind):
        return argument_sets(kind.fields, clues)
    if is_enum_type(kind):
        return kind.values
    moment = datetime.now(UTC) + timedelta(days=1 if name == "until" else -1)
    if kind.name in ("String", "ID"):
        return clues.get(name) or clues["id" if kind.name == "ID" else "text"]
    return {"Boolean": [True], "DateTime": [moment.isoformat()], "JSON": [[]]}.get(kind.name, [1])


def ask_graphql(workspace, schema, kind, clues):
    """Yields the name, the arguments and the data of each way to ask each root field."""
    for name, field in getattr(schema, f"{kind}_type").fields.items():
        queries = [operation(kind, name, field, types) for types in (math.inf, 4 * NEAREST_TYPES, NEAREST_TYPES)]
        for arguments in argument_sets(field.args, clues):
            # A filter only chooses among the rows, and what they lead to is asked without one.
            for query in queries[-1:] if "filter" in arguments else queries:
                answer = workspace.post(query, "admin", **arguments).json()
                if "the query costs more" not in str(answer.get("errors")):  # other fields lead to the farthest types
                    break
            assert "data" in answer, (name, answer)
            for error in answer.get("errors", ()):
                assert error["extensions"]["code"] in ("BAD_INPUT", "NOT_FOUND"), (name, arguments, error)
            yield name, arguments, answer["data"]


def ask_routes(workspace, app, clues):
    """A GET of each route, with every clue in each place of its path."""
    segments = [*clues["workspace"], *clues["id"], *(f"art_{digest}" for digest in clues["digest"])]
    paths = {prefix.rstrip("/") for prefix in app.raw_handlers}
    for route in app.litestar.routes:
        choices = (clues["list"] if name == "list_name" else segments for name in route.path_parameters)
        for values in itertools.product(*choices):
            paths.add(route.path_format.format(**dict(zip(route.path_parameters, values, strict=True))))
    for path in sorted(paths):
        response = workspace.get(path, "admin")
        yield re.sub(f"{UUID.pattern}|art_\\w+", "{id}", path), path, _decoded(response.text)


def ask_mcp_tools(workspace, clues):
    def call(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return workspace.server.http.post("/mcp/toolledger", json=message, headers=workspace.headers("admin")).json()

    for tool in call("tools/list")["result"]["tools"]:
        texts = [name for name, shape in tool["inputSchema"]["properties"].items() if "string" in json.dumps(shape)]
        for arguments in [{}, *({name: clue} for name in texts for clue in clues.get(name, clues["text"]))]:
            yield (
                tool["name"],
                arguments,
                _decoded(json.dumps(call("tools/call", name=tool["name"], arguments=arguments))),
            )


def _decoded(text):
    pages = re.findall(r'"data_base64": ?"([^"]*)"', text)
    return text + "".join(base64.b64decode(page).decode(errors="ignore") for page in pages)
