"""Results as OpenInference TOOL spans in OTLP's protobuf."""

import asyncio
import json
import os
import time

SPANS_A_TRACE = 10
MAX_UNCOMMITTED = 3000
"""Phoenix acknowledges from a queue in memory, and refuses spans when that is full."""


def _field(number, *parts):
    """A field that has a length: text, bytes or a message."""
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    head, size = [number << 3 | 2], len(data)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + data


def _span(trace, session, tool, given, output, failed):
    span_id, ended = os.urandom(8), time.time_ns()
    attributes = {"openinference.span.kind": "TOOL", "tool.name": tool, "tool.id": f"toolu_{span_id.hex()}"}
    attributes |= {"session.id": session, "input.mime_type": "application/json"}
    attributes |= {"input.value": json.dumps(given), "output.value": output}
    times = (bytes([number << 3 | 1]) + at.to_bytes(8, "little") for number, at in ((7, ended - 10**8), (8, ended)))
    pairs = (_field(9, _field(1, key), _field(2, _field(1, value))) for key, value in attributes.items())
    status = _field(15, bytes([3 << 3, 2 if failed else 1]))
    return _field(2, _field(1, trace), _field(2, span_id), _field(5, tool), *times, *pairs, status)


class Exporter:
    """Sends batches of up to 100, Phoenix's fastest way, until `total` results are made."""

    BATCH = 100

    def __init__(self, path, results, total, committed=None):
        """`committed` counts the spans that a receiver holds, if it answers before it commits."""
        self.calls, self._path, self._results, self._total, self._committed = 0, path, results, total, committed

    async def _is_far_ahead(self):
        return self._committed and self._results.count - await asyncio.to_thread(self._committed) > MAX_UNCOMMITTED

    async def step(self, connection):
        while await self._is_far_ahead():  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        spans = []
        for number in range(min(self.BATCH, self._total - self._results.count)):
            if number % SPANS_A_TRACE == 0:
                trace = os.urandom(16)
            spans.append(_span(trace, *self._results.next()))
        await connection.post(self._path, _field(1, _field(2, *spans)), {"content-type": "application/x-protobuf"})
        self.calls += len(spans)
