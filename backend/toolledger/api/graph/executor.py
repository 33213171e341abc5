"""The executor. It counts what an answer costs, and takes a short cut for plain values, which are most of a page."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from graphql import GraphQLObjectType, get_nullable_type, is_leaf_type, located_error
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.schema.schema_converter import GraphQLCoreConverter

from toolledger.api.graph.budget import ERROR_COST, RESOLVER_COST
from toolledger.api.graph.fields import reader_of

_Function = Callable[[Any], Any]


class _PlainField(NamedTuple):
    name: str
    read: _Function
    complete: _Function
    may_be_null: bool


class _Plan(NamedTuple):
    """How to answer one selection of fields. A field is plain if no resolver runs for it or for any beneath it."""

    selection: dict[str, Any]
    plain: list[_PlainField]
    others: dict[str, Any]
    cost: int


class Executor(StrawberryGraphQLCoreExecutionContext):
    @cached_property
    def _plans(self) -> dict[int, _Plan]:
        return {}

    def build_per_event_executor(self, payload: Any) -> Any:
        """Each event's selections are new, so a memory of them that all events shared would grow without end."""
        executor = super().build_per_event_executor(payload)
        executor._relevant_sub_fields = {}
        return executor

    def execute_fields(
        self, parent_type: Any, source_value: Any, path: Any, grouped_field_set: Any, position_context: Any
    ) -> Any:
        plan = self._plans.get(id(grouped_field_set)) or self._plan(parent_type, grouped_field_set)
        self.context_value.budget.spend(plan.cost)
        try:
            answer = _plain_values(plan, source_value)
        except Exception:  # the usual way reports the error in its place
            return super().execute_fields(parent_type, source_value, path, grouped_field_set, position_context)
        if not plan.others:
            return answer
        others = super().execute_fields(parent_type, source_value, path, plan.others, position_context)
        return answer | others if isinstance(others, dict) else _merged(answer, others)

    def _plan(self, parent_type: GraphQLObjectType, selection: dict[str, Any]) -> _Plan:
        # Fragments can multiply a short query's selections without end.
        self.context_value.budget.spend(RESOLVER_COST * len(selection))
        plain, others = [], {}
        for name, details in selection.items():
            if field := self._plain_field(parent_type, name, details):
                plain.append(field)
            else:
                others[name] = details
        plan = self._plans[id(selection)] = _Plan(selection, plain, others, len(plain) + RESOLVER_COST * len(others))
        return plan

    def _plain_field(self, parent_type: GraphQLObjectType, name: str, details: Any) -> _PlainField | None:
        field = parent_type.fields.get(details[0].node.name.value)
        read = field and reader_of(field.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF))
        if not (field and read):
            return None
        kind = get_nullable_type(field.type)
        if is_leaf_type(kind):
            return _PlainField(name, read, kind.coerce_output_value, kind is field.type)
        if not isinstance(kind, GraphQLObjectType):
            return None
        inner = self._plan(kind, self.collect_subfields(kind, details).grouped_field_set)
        spend = self.context_value.budget.spend

        def complete(value: Any) -> dict[str, Any]:
            spend(inner.cost)
            return _plain_values(inner, value)

        return None if inner.others else _PlainField(name, read, complete, kind is field.type)

    def handle_field_error(self, raw_error: Exception, return_type: Any, field_details_list: Any, path: Any) -> None:
        """A spent budget ends the whole operation, with one error rather than one for each field that is left."""
        if self.context_value.budget.exceeded:
            raise located_error(raw_error, [field_details_list[0].node], path.as_list())
        self.context_value.budget.cost += ERROR_COST  # the next field finds it spent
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
