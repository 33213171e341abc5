"""Enums that several features share. Each value is the text that the tables hold."""

from enum import Enum

import strawberry
from strawberry import enum_value


@strawberry.enum(description="How much of a call was seen.")
class CallState(Enum):
    INTENDED = enum_value("intended", description="Asked for, and never reported as run.")
    EXECUTED = enum_value("executed", description="Ran, and the gateway saw the model ask for it or for its parent.")
    UNATTESTED = enum_value("unattested", description="Ran, but the gateway saw no model ask for it.")


@strawberry.enum(description="Where a run or a result was seen.")
class Source(Enum):
    IN_PROCESS = enum_value("in_process", description="Inside the MCP server that ran the tool.")
    PROXY = enum_value("proxy", description="At the MCP tap, between client and server.")
    HOOK = enum_value("hook", description="In the client's hook.")
    GATEWAY_HISTORY = enum_value("gateway", description="In a later model request: what the model was handed.")
    TRANSCRIPT = enum_value("transcript", description="In an imported transcript.")
    TELEMETRY = enum_value("telemetry", description="In an OpenTelemetry span or log record.")


@strawberry.enum(description="A place from which calls are seen.")
class Vantage(Enum):
    GATEWAY = enum_value("gateway", description="The gateway, between client and model provider.")
    HOOK = enum_value("hook", description="The client's hooks.")
    PROXY = enum_value("proxy", description="The MCP tap.")
    IN_PROCESS = enum_value("in_process", description="The MCP server itself.")
    TRANSCRIPT = enum_value("transcript", description="An imported transcript.")
    TELEMETRY = enum_value("telemetry", description="The agent's or client's own OpenTelemetry.")


@strawberry.enum(description="How surely a call's sightings were joined.")
class Correlation(Enum):
    EXACT = enum_value("exact", description="Ids alone tie all of them together.")
    INFERRED = enum_value("inferred", description="At least one was paired by tool, input and time.")


@strawberry.enum(description="How a run ended.")
class Outcome(Enum):
    SUCCEEDED = enum_value("succeeded", description="The tool reported success.")
    FAILED = enum_value("failed", description="The tool reported an error.")
    CANCELLED = enum_value("cancelled", description="The client cancelled it, or hung up.")
    UNKNOWN = enum_value("unknown", description="The client gives no sign.")


@strawberry.enum(description="The governance chain's answer.")
class Verdict(Enum):
    ALLOW = enum_value("allow", description="No policy objected.")
    WARN = enum_value("warn", description="A policy objected, and let the call go on.")
    ASK = enum_value("ask", description="A rule had the client ask its user. `ToolCall.ran` says what came of it.")
    DENY = enum_value("deny", description="A policy refused the call.")


@strawberry.enum(description="Why a body is not kept.")
class BodyMissing(Enum):
    SUPERSEDED = enum_value("superseded", description="A better copy of the same result is kept instead.")
    TOO_LARGE = enum_value("too_large", description="It was over the ceiling; its digest and size are kept.")
    SCAN_FAILED = enum_value("scan_failed", description="A scanner failed, and nothing is stored unscanned.")
    EXPIRED = enum_value("expired", description="It was older than the operator's age bound.")
    EVICTED = enum_value("evicted", description="It made room under the operator's count or byte bound.")
    NOT_SENT = enum_value("not_sent", description="The telemetry that reported the call left it out.")
