"""What the comparisons share: contenders that may fail to start, timed runs, and the figures so far."""

from collections import defaultdict
from contextlib import ExitStack, contextmanager

from bench.product import Product, scratch
from bench.report import progress
from toolledger.store.embedded import EmbeddedPostgres


class Rig:
    def __init__(self, options, report, mock):
        self.options, self.report, self.mock = options, report, mock
        self.figures = defaultdict(dict)
        """By row and then by contender."""
        self.held = 0

    @contextmanager
    def product(self):
        with scratch(self.options) as folder, Product(folder, self.mock) as product:
            yield product

    def with_peer(self, name, start, measure, *, needs_postgres=False):
        """One peer runs at a time. One that fails is reported as such, and has no figures from there on."""
        if self.options.without_peers:
            return
        progress(f"starting {name}")
        try:
            with ExitStack() as stack:
                folder = stack.enter_context(scratch(self.options))
                upstream = self.mock, *([stack.enter_context(_postgres(folder))] if needs_postgres else [])
                measure(stack.enter_context(start(folder, *upstream)))
        except Exception as error:
            self.report.say(f"**{name} could not be measured:** {' '.join(str(error).split())[:600] or repr(error)}")


@contextmanager
def _postgres(folder):
    """The same build and settings as toolledger's."""
    with EmbeddedPostgres(folder / "store") as postgres:
        postgres.wait_until_ready()
        yield postgres
