"""The gateway's headline: what it costs to relay and record a reply that arrives at a model's pace, on every wire."""

from bench.actors import TURNS, WIRES, PacedAgent
from bench.load import drive
from bench.mock import PACED_EVENTS
from bench.product import Product, scratch
from bench.usage import cpu_of

AT_ONCE = 32
PACE_SECONDS = 0.01
HEADER = (
    *("Wire", "Streams", "CPU ms a stream", "Of which the server", "Of which PostgreSQL"),
    *("p50 ms", "p99 ms", "The mock alone, p50 ms"),
)


def _agents(wire):
    """Spread over the length of a conversation, so that the mean size is the same at every moment."""
    return [PacedAgent(wire, PACE_SECONDS, start_at=number * TURNS // AT_ONCE) for number in range(AT_ONCE)]


def _measure(product, mock, wire, seconds):
    alone = drive(mock, {}, _agents("gemini" if wire == "translation" else wire), steps=AT_ONCE).checked()
    agents, headers = _agents(wire), product.client(wire)
    drive(product.url, headers, agents, steps=AT_ONCE).checked()  # each first request brings a whole unseen history
    product.settle()
    with cpu_of(product) as cpu:
        run = drive(product.url, headers, agents, seconds=seconds).checked()
    product.check_holds(wire, agents)
    server, postgres = (1000 * spent / len(run.latencies) for spent in cpu)
    return [wire, len(run.latencies), server + postgres, server, postgres, run.ms(), run.ms(0.99), alone.ms()]


def run(options, report, mock):
    report.say(f"{AT_ONCE} agents at once. A reply has {PACED_EVENTS} events, {1000 * PACE_SECONDS:g} ms apart.")
    rows = []
    with scratch(options) as folder, Product(folder, mock) as product:
        for wire in filter(options.wants, WIRES):
            with report.surviving(wire):
                rows.append(_measure(product, mock, wire, options.seconds))
    report.table(HEADER, rows)
