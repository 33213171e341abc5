"""What is known of whether a call ran."""

from enum import Enum

import strawberry
from strawberry import enum_value


@strawberry.enum(description="Whether a call ran.")
class Ran(Enum):
    YES = enum_value("yes", description="A run was reported, calls ran inside it, or the provider ran it.")
    NO = enum_value("no", description="It was denied, refused or never completed.")
    UNKNOWN = enum_value("unknown", description="Nobody reported either.")


@strawberry.enum(description="The strongest sign of whether a call ran.")
class RunEvidence(Enum):
    RUN = enum_value("run", description="YES: a server, a hook, a transcript or telemetry reported its run.")
    INNER_CALLS = enum_value("inner_calls", description="YES: calls ran inside it.")
    RUN_BY_PROVIDER = enum_value("provider", description="YES: it is the provider's tool, which returned its result.")
    DENIED_BY_POLICY = enum_value("policy", description="NO: the governance chain denied it.")
    DENIED_BY_CLIENT = enum_value("denied", description="NO: the client, its user or another hook denied it.")
    BAD_INPUT = enum_value("bad_input", description="NO: its input was refused.")
    UNKNOWN_TOOL = enum_value("unknown_tool", description="NO: there is no such tool.")
    NOT_ACCEPTED = enum_value("not_accepted", description="NO: its server was out of reach, or turned it down.")
    INCOMPLETE = enum_value("incomplete", description="NO: it was cut off or dropped before it could begin.")
    RESULT_IN_HISTORY = enum_value("result", description="UNKNOWN: the model was handed a result.")
    STARTED = enum_value("started", description="UNKNOWN: it was about to run, and no end was reported.")
    ASKED = enum_value("asked", description="UNKNOWN: the model asked for it, and nothing more is known.")


RAN_BY_EVIDENCE = {
    **dict.fromkeys(("run", "inner_calls", "provider"), Ran.YES),
    **dict.fromkeys(("policy", "denied", "bad_input", "unknown_tool", "not_accepted", "incomplete"), Ran.NO),
    **dict.fromkeys(("result", "started", "asked"), Ran.UNKNOWN),
}
