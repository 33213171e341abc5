"""What a recorder in another process and the server say to each other at `/reports`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from toolledger.common import clock, jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Decision, Vantage
from toolledger.rules.artifacts.slices import loads_lazily
from toolledger.wires.mcp.calls import Completion, ToolRequest
from toolledger.wires.mcp.messages import within_limits

REPORT_ROUTE = "/reports"
JUDGE_ROUTE = "/reports/judge"
HANDLES_ROUTE = "/reports/handles"
TOOLS_ROUTE = "/reports/tools"


class Proposed(Struct):
    """A call that is about to run."""

    vantage: Literal["in_process", "proxy"]
    call: ToolRequest


class Judged(Struct):
    decision: Decision | None
    ticket: str | None
    budget: int


Event = Literal["end", "start", "withdrawal"]
"""A start is reported where `JUDGE_ROUTE` denied it or did not answer. Only an end has an outcome and a result."""


class Reported(Struct):
    vantage: Literal["in_process", "proxy"]
    completion: Completion = field(name="ending")
    age: Annotated[float, Meta(ge=0, le=10**7)]
    """Seconds from the event to this report. The two machines' clocks need not agree."""
    event: Event = "end"


HandleAction = Literal["remember", "find", "claim"]


class HandleRequest(Struct):
    """One operation of `OpenCalls`. Its answer is a list of known calls, without their arguments."""

    action: HandleAction
    server: str
    handle: bytes
    execution_id: Annotated[str, Meta(pattern=r"\A(exec_[0-9a-f]{24})?\Z")] = ""


class Listed(Struct):
    """What a server answered to `tools/list`."""

    vantage: Literal["in_process", "proxy"]
    server: str
    listing: Json


def encode_listed(vantage: Vantage, server: str, listing: Json) -> bytes:
    return jsondoc.dumps({"vantage": vantage.value, "server": server, "listing": listing})


def read_listed(body: bytes) -> Listed:
    listed: Listed = _converted(jsondoc.loads(body), Listed)
    return listed


def encode_proposed(vantage: Vantage, call: ToolRequest) -> bytes:
    return jsondoc.dumps({"vantage": vantage.value, "call": asdict(call)})


def encode_report(vantage: Vantage, completion: Completion, event: Event = "end") -> bytes:
    fields = asdict(completion) | {"call": asdict(completion.call) | {"decision": None}}
    age = round(max(clock.timestamp() - completion.at, 0), 4)
    return jsondoc.dumps({"vantage": vantage.value, "ending": fields, "age": age, "event": event})


def read_proposed(body: bytes) -> Proposed:
    proposed: Proposed = _converted(jsondoc.loads(body), Proposed)
    proposed.call.size = len(body)
    return proposed


def read_handle_request(body: bytes) -> HandleRequest:
    request: HandleRequest = _converted(jsondoc.loads(body), HandleRequest)
    return request


def read_report(body: bytes) -> Reported:
    try:
        reported: Reported = _converted(loads_lazily(body), Reported)
    except jsondoc.PastLimit:
        reported = _converted(within_limits(body), Reported)
    reported.completion.size = len(body)
    reported.completion.call.size = min(reported.completion.call.size, len(body))
    return reported


def _converted(value: Json, form: type[Struct]) -> Json:
    try:
        return msgspec.convert(value, form)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(f"not a report: {error}") from None
