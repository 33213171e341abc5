"""The executor. It counts what an answer costs, and takes a short cut for plain values, which are most of a page."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from graphql import GraphQLObjectType, get_nullable_type, is_leaf_type, located_error
from graphql.pyutils import gather_with_cancel
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.schema.schema_converter import GraphQLCoreConverter

from toolledger.api.graph.budget import ERROR_COST, RESOLVER_COST
from toolledger.api.graph.fields import reader_of
from toolledger.api.graph.turns import TURN_COST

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


class _PathFrom(NamedTuple):
    """The path of a list, for a slice of it: errors must name an item's place in the whole."""

    path: Any
    start: int
    key: None = None
    """graphql-core reads it to see whether the list is inside another."""

    def add_key(self, index: int, typename: None) -> Any:
        return self.path.add_key(self.start + index, typename)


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

    def complete_iterable_value(
        self, item_type: Any, field_details_list: Any, info: Any, path: Any, items: Any, position_context: Any
    ) -> Any:
        complete: Callable[..., Any] = partial(super().complete_iterable_value, item_type, field_details_list, info)
        turns, items = self.context_value.turns, list(items)
        each = self._cost_of(get_nullable_type(item_type), field_details_list) if items else 0
        if turns.try_take(each * len(items)):
            return complete(path, items, position_context)
        size = max(TURN_COST // each, 1)

        async def complete_slice(start: int) -> Any:
            some = items[start : start + size]
            await turns.take(each * len(some))
            completed = complete(_PathFrom(path, start), some, position_context)
            return completed if isinstance(completed, list) else await completed

        async def complete_all() -> list[Any]:
            return list(chain(*await gather_with_cancel(*map(complete_slice, range(0, len(items), size)))))

        return complete_all()

    def _cost_of(self, kind: Any, details: Any) -> int:
        if not isinstance(kind, GraphQLObjectType):
            return 1
        selection = self.collect_subfields(kind, details).grouped_field_set
        return (self._plans.get(id(selection)) or self._plan(kind, selection)).cost + RESOLVER_COST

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
