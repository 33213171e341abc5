import gc
from collections.abc import AsyncGenerator
from types import SimpleNamespace

import strawberry

from toolledger.api.graph.budget import Budget
from toolledger.api.graph.execution import Schema
from toolledger.api.graph.executor import Executor, _Plan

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
