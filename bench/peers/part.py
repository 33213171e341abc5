"""toolledger and its peers in one run, and each ratio against its target."""

from statistics import median

from bench.peers.install import VERSIONS
from bench.peers.relays import compare_gateways, compare_mcp
from bench.peers.rig import Rig
from bench.peers.stores import compare_stores
from bench.report import verdict

AT_LEAST, AT_MOST = "at least", "at most"
TARGETS = [
    ("agent-rate", "Agent-sized streams a second, 32 at once", "Portkey", AT_LEAST, 2),
    ("agent-latency", "The same for one user, added ms", "LiteLLM", AT_MOST, 1 / 4),
    ("small-rate", "Small requests a second, 32 at once", "Portkey", AT_LEAST, 1),
    ("small-rate", "The same", "TensorZero", AT_LEAST, None),
    ("mcp-rate", "MCP calls a second, 32 at once", "ContextForge", AT_LEAST, 20),
    ("mcp-latency", "The same for one user, added ms", "ContextForge", AT_MOST, 1 / 5),
    ("ingest", "Spans ingested until queryable a second, in batches of 100", "Phoenix", AT_LEAST, 15),
    ("ingest-searchable", "The same until searchable", "Phoenix", AT_LEAST, 15),
    ("ingest-hooks", "Until queryable, with ours sent one a hook request", "Phoenix", AT_LEAST, None),
    ("page-first", "First page of 50, ms", "Phoenix", AT_MOST, 1 / 10),
    ("page-by-tool", "Page of one tool, ms", "Phoenix", AT_MOST, 1 / 10),
    ("page-failed", "Page of failures, ms", "Phoenix", AT_MOST, 1 / 10),
    ("search", "Search for a rare term, ms", "Phoenix", AT_MOST, 1 / 20),
    ("start", "Warm start, s", "Phoenix", AT_MOST, 1 / 4),
    ("start-memory", "Idle MB: ours with PostgreSQL, the peer's without", "Phoenix", AT_MOST, 1 / 2),
]


def _against_target(rounds, title, peer, bound, target):
    """The round with the middle ratio stands for all. Of two in the middle, the worse does."""
    goal, best = target and f"{bound} {target:g}×", max if bound == AT_LEAST else min
    pairs = [
        (figures["toolledger"], best(routes))
        for figures in rounds
        if (routes := [value for name, value in figures.items() if name.startswith(peer)])
    ]
    if not pairs:
        ours = median(figures["toolledger"] for figures in rounds)
        return [title, ours, peer, "not measured", None, None, goal, None]
    pairs.sort(key=lambda pair: pair[0] / pair[1], reverse=bound == AT_LEAST)
    ours, theirs = pairs[len(pairs) // 2]
    is_met = target and (ours >= target * theirs if bound == AT_LEAST else ours <= target * theirs)
    ratios = ", ".join(f"{one / other:.3g}" for one, other in pairs)
    return [title, ours, peer, theirs, f"{ours / theirs:.3g}×", ratios, goal, target and verdict(is_met)]


def run(options, report, mock):
    rigs = [Rig(options, report, mock) for _ in range(options.rounds)]
    if not options.without_peers:
        report.say(f"Peers: {', '.join(f'{name} {version}' for name, version in VERSIONS.items())}.")
    for rig in rigs:
        for compare in (compare_gateways, compare_mcp, compare_stores):
            with report.surviving(compare.__name__.replace("_", " ")):
                compare(rig)
    rows = [
        _against_target(rounds, *rest)
        for row, *rest in TARGETS
        if (rounds := [rig.figures[row] for rig in rigs if "toolledger" in rig.figures[row]])
    ]
    report.table(("Work, one worker", "toolledger", "Peer", "Its figure", "Ratio", "Each round", "Target", ""), rows)
    if not report.faults:
        report.say(f"The ledger held each of the {sum(rig.held for rig in rigs):,} acknowledged calls, once.")
