"""Our GraphQL executor. It counts what an answer costs, and reads plain fields directly.

A field is plain if no resolver runs for it or for any field beneath it. Most fields of a list page are plain, and
reading them directly halves the processor time of such a page. The methods that are overridden here may change in a
minor version of graphql-core, so pyproject.toml allows only one.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import graphql
from graphql import GraphQLObjectType, get_nullable_type, is_leaf_type, located_error
from strawberry.types.field import StrawberryField

from toolledger.api.graph.budget import ERROR_COST, RESOLVER_COST
from toolledger.api.graph.fields import reader_of

_Function = Callable[[Any], Any]
_ROOT = 0


class _PlainField(NamedTuple):
    name: str
    read: _Function
    complete: _Function
    may_be_null: bool


class _Plan(NamedTuple):
    """How to answer one selection of fields."""

    selection: dict[str, Any]
    plain: list[_PlainField]
    others: dict[str, Any]
    cost: int


class Executor(graphql.Executor[Any]):
    definition_of: ClassVar[Callable[[str, str], StrawberryField | None]]
    """Finds a field by its name and its type's. Each schema sets this in a subclass."""

    def __init__(self, *args: Any, operation_extensions: object = None, **options: Any) -> None:
        """Strawberry passes the request's `operation_extensions`, which no resolver of ours reads."""
        super().__init__(*args, **options)
        self._plans: dict[int, _Plan] = {}

    def execute_fields(
        self, parent_type: Any, source_value: Any, path: Any, grouped_field_set: Any, position_context: Any
    ) -> Any:
        # Each event of a subscription comes with a new copy of the root selection. All use the plan of the first,
        # or the plans and graphql-core's own cache of selections would grow with every event.
        key = id(grouped_field_set) if path else _ROOT
        if (plan := self._plans.get(key)) is None:
            plan = self._plans[key] = self._plan(parent_type, grouped_field_set)
        self.context_value.budget.spend(plan.cost)
        try:
            answer = _plain_values(plan, source_value)
        except Exception:  # graphql-core meets the same error, and reports it with its path
            return super().execute_fields(parent_type, source_value, path, plan.selection, position_context)
        if not plan.others:
            return answer
        others = super().execute_fields(parent_type, source_value, path, plan.others, position_context)
        return answer | others if isinstance(others, dict) else _merged(answer, others)

    def _plan(self, parent_type: GraphQLObjectType, selection: dict[str, Any]) -> _Plan:
        # Planning has a cost too, because fragments can multiply a short query's selections without end.
        self.context_value.budget.spend(RESOLVER_COST * len(selection))
        plain, others = [], {}
        for name, details in selection.items():
            if field := self._plain_field(parent_type, name, details):
                plain.append(field)
            else:
                others[name] = details
        return _Plan(selection, plain, others, len(plain) + RESOLVER_COST * len(others))

    def _plain_field(self, parent_type: GraphQLObjectType, name: str, details: Any) -> _PlainField | None:
        field_name = details[0].node.name.value
        field = parent_type.fields.get(field_name)
        read = field and reader_of(type(self).definition_of(field_name, parent_type.name))
        if not (field and read):
            return None
        kind = get_nullable_type(field.type)
        if is_leaf_type(kind):
            return _PlainField(name, read, kind.coerce_output_value, kind is field.type)
        if not isinstance(kind, GraphQLObjectType):
            return None
        selection, context = self.collect_subfields(kind, details).grouped_field_set, self.context_value
        inner = self._plans[id(selection)] = self._plan(kind, selection)

        def complete(value: Any) -> dict[str, Any]:
            context.budget.spend(inner.cost)
            return _plain_values(inner, value)

        return None if inner.others else _PlainField(name, read, complete, kind is field.type)

    def handle_field_error(self, raw_error: Exception, return_type: Any, field_details_list: Any, path: Any) -> None:
        """A spent budget ends the whole operation, with one error rather than one for each field that is left."""
        if self.context_value.budget.exceeded:
            raise located_error(raw_error, [field_details_list[0].node], path.as_list())
        self.context_value.budget.cost += ERROR_COST  # if that passes the limit, the next field raises
        super().handle_field_error(raw_error, return_type, field_details_list, path)


def _plain_values(plan: _Plan, source: Any) -> dict[str, Any]:
    """The other fields are null, and so keep their place in the order."""
    answer = dict.fromkeys(plan.selection)
    for name, read, complete, may_be_null in plan.plain:
        if (value := read(source)) is not None:
            answer[name] = complete(value)
        elif not may_be_null:
            raise TypeError(name)
    return answer


async def _merged(answer: dict[str, Any], others: Any) -> dict[str, Any]:
    answer.update(await others)
    return answer
