import asyncio
import gc
from collections.abc import AsyncGenerator
from types import SimpleNamespace

import pytest
import strawberry

from toolledger.api.graph.budget import MAX_COST, Budget
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.execution import Schema
from toolledger.api.graph.executor import _Plan

EVENTS = 50


@strawberry.type
class Event:
    number: int


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def events(self) -> AsyncGenerator[Event, None]:
        for number in range(EVENTS):
            yield Event(number=number)


@pytest.mark.slow
async def test_a_subscription_keeps_nothing_of_the_events_that_it_has_sent():
    schema = Schema(query=Event, subscription=Subscription)
    context = SimpleNamespace(budget=Budget())

    def selections_held():
        gc.collect()
        return sum(isinstance(one, _Plan) or type(one).__name__ == "CollectedFields" for one in gc.get_objects())

    held = []
    async for result in await schema.subscribe("subscription { events { number } }", context_value=context):
        if result.data["events"]["number"] in (1, EVENTS - 1):
            held.append(selections_held())

    assert held[1] <= held[0]


async def doubles(context, numbers):
    context.services.batches.append(len(numbers))
    await asyncio.sleep(0.001)
    return {number: 2 * number for number in numbers}


@strawberry.type
class Row:
    number: int

    @strawberry.field
    async def double(self, info: Info) -> "Row":
        return Row(number=await info.context.load(doubles, self.number))

    @strawberry.field
    def broken(self, at: int) -> int | None:
        return 1 // (self.number - at)

    @strawberry.field
    def rows(self, count: int) -> list["Row"]:
        return [Row(number=number) for number in range(count)]


async def answer(query):
    """The result, and the context that it was worked out in."""
    context = Context(SimpleNamespace(batches=[]), SimpleNamespace(workspace="default"))
    before = asyncio.all_tasks()
    result = await Schema(query=Row).execute(query, context_value=context, root_value=Row(number=0))
    # After an error, graphql-core finishes the fields that it has begun.
    await asyncio.gather(*asyncio.all_tasks() - before, return_exceptions=True)
    return result, context


@pytest.mark.parametrize(("outer", "inner"), [(1, 3000), (60, 50), (1000, 3)])
async def test_the_rows_of_a_wide_answer_share_their_loads(outer, inner):
    selection = "number double { double { number } }"
    result, context = await answer(f"{{ rows(count: {outer}) {{ rows(count: {inner}) {{ {selection} }} }} }}")

    rows = [{"number": n, "double": {"double": {"number": 4 * n}}} for n in range(inner)]
    assert result.data == {"rows": [{"rows": rows}] * outer}
    assert context.services.batches == [inner, inner]


async def test_an_error_names_its_place_in_the_list():
    result, _ = await answer("{ rows(count: 3000) { broken(at: 2345) } }")

    assert [error.path for error in result.errors] == [["rows", 2345, "broken"]]
    assert [row["broken"] for row in result.data["rows"][2344:2347]] == [-1, None, 1]


@pytest.mark.slow
async def test_a_spent_budget_stops_the_work_and_gives_one_error():
    result, context = await answer("{ rows(count: 500) { rows(count: 500) { double { number } } } }")

    assert result.data is None
    assert [error.extensions for error in result.errors] == [{"code": "LIMIT"}]
    assert context.budget.cost < 2 * MAX_COST  # the whole answer would cost 15 times the limit
