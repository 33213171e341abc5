"""toolledger and its peers in one run, and each ratio against its target."""

from tests.bench.peers.install import VERSIONS
from tests.bench.peers.relays import compare_gateways, compare_mcp
from tests.bench.peers.rig import Rig
from tests.bench.peers.stores import compare_stores
from tests.bench.report import verdict

AT_LEAST, AT_MOST = "at least", "at most"
TARGETS = [
    ("agent-rate", "Agent-sized streams a second, 32 at once", "Portkey", AT_LEAST, 2),
    ("agent-latency", "The same for one user, added ms", "LiteLLM", AT_MOST, 1 / 4),
    ("small-rate", "Small requests a second, 32 at once", "Portkey", AT_LEAST, 1),
    ("small-rate", "The same", "TensorZero", AT_LEAST, None),
    ("mcp-rate", "MCP calls a second, 32 at once", "ContextForge", AT_LEAST, 20),
    ("mcp-latency", "The same for one user, added ms", "ContextForge", AT_MOST, 1 / 5),
    ("ingest", "Results ingested until queryable a second, both in batches of 100", "Phoenix", AT_LEAST, 15),
    ("ingest-hooks", "The same with ours sent one a request", "Phoenix", AT_LEAST, None),
    ("page-first", "First page of 50, ms", "Phoenix", AT_MOST, 1 / 10),
    ("page-by-tool", "Page of one tool, ms", "Phoenix", AT_MOST, 1 / 10),
    ("page-failed", "Page of failures, ms", "Phoenix", AT_MOST, 1 / 10),
    ("search", "Search for a rare term, ms", "Phoenix", AT_MOST, 1 / 20),
    ("start", "Warm start, s", "Phoenix", AT_MOST, 1 / 4),
    ("start-memory", "Idle MB: ours with PostgreSQL, the peer's without", "Phoenix", AT_MOST, 1 / 2),
]


def _against_target(figures, title, peer, bound, target):
    ours, goal = figures["toolledger"], target and f"{bound} {target:g}×"
    routes = [value for name, value in figures.items() if name.startswith(peer)]
    if not routes:
        return [title, ours, peer, "not measured", None, goal, None]
    theirs = max(routes) if bound == AT_LEAST else min(routes)
    is_met = target and (ours >= target * theirs if bound == AT_LEAST else ours <= target * theirs)
    return [title, ours, peer, theirs, f"{ours / theirs:.3g}×", goal, target and verdict(is_met)]


def run(options, report, mock):
    rig = Rig(options, report, mock)
    if not options.without_peers:
        report.say(f"Peers: {', '.join(f'{name} {version}' for name, version in VERSIONS.items())}.")
    for compare in (compare_gateways, compare_mcp, compare_stores):
        with report.surviving(compare.__name__.replace("_", " ")):
            compare(rig)
    rows = [_against_target(rig.figures[row], *rest) for row, *rest in TARGETS if "toolledger" in rig.figures[row]]
    report.table(("Work, one worker", "toolledger", "Peer", "Its figure", "Ratio", "Target", ""), rows)
    if not report.faults:
        report.say(f"The ledger held each of the {rig.held:,} acknowledged calls, once.")
