import asyncio
import gc
from collections.abc import AsyncGenerator
from itertools import pairwise
from types import SimpleNamespace

import pytest
import strawberry

from toolledger.api.graph.budget import Budget
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.execution import Schema
from toolledger.api.graph.executor import Executor, _Plan
from toolledger.api.graph.turns import TURN_COST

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


async def test_a_subscription_keeps_nothing_of_the_events_that_it_has_sent():
    schema = Schema(query=Event, subscription=Subscription, execution_context_class=Executor)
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
    """The result, the size of each load, and the most work that was done in one step of the loop."""
    context = Context(SimpleNamespace(batches=[]), SimpleNamespace(workspace="default"))
    schema, costs = Schema(query=Row, execution_context_class=Executor), [0]
    running = asyncio.create_task(schema.execute(query, context_value=context, root_value=Row(number=0)))
    while not running.done():
        await asyncio.sleep(0)
        costs.append(context.budget.cost)
    return running.result(), context.services.batches, max(after - before for before, after in pairwise(costs))


@pytest.mark.parametrize(("outer", "inner"), [(1, 3000), (60, 50), (1000, 3)])
async def test_a_wide_answer_is_built_in_turns_that_share_their_loads(outer, inner):
    selection = "number double { double { number } }"
    result, batches, most = await answer(f"{{ rows(count: {outer}) {{ rows(count: {inner}) {{ {selection} }} }} }}")

    rows = [{"number": n, "double": {"double": {"number": 4 * n}}} for n in range(inner)]
    assert result.data == {"rows": [{"rows": rows}] * outer}
    assert batches == [inner, inner]
    assert most <= 2 * TURN_COST


async def test_an_error_in_a_later_turn_names_its_place_in_the_whole_list():
    result, _, _ = await answer("{ rows(count: 3000) { broken(at: 2345) } }")

    assert [error.path for error in result.errors] == [["rows", 2345, "broken"]]
    assert [row["broken"] for row in result.data["rows"][2344:2347]] == [-1, None, 1]


async def test_a_budget_that_is_spent_in_a_later_turn_gives_one_error():
    result, _, _ = await answer("{ rows(count: 500) { rows(count: 500) { double { number } } } }")

    assert result.data is None
    assert [error.extensions for error in result.errors] == [{"code": "LIMIT"}]
