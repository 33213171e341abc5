"""What can need a reviewer, how much harm it may mean, and what it is called."""

from enum import StrEnum

from toolledger.rules.effects.vocabulary import RISKS, Risk


class Kind(StrEnum):
    SECRET = "secret"
    RISK = "risk"
    BYPASS = "bypass"
    UNJUDGED = "unjudged"
    TOOL_CHANGED = "tool-changed"
    SILENT = "silent"
    DENIED = "denied"
    """A call that a policy stopped needs nobody, so it is an alert and never an item."""


class Silent(StrEnum):
    """The subject of an item of the kind `silent`."""

    SESSION = "session"
    DEVICE = "device"


SILENT_WORKING_DAYS = 3


class Status(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    ACCEPTED = "accepted"
    FALSE_POSITIVE = "false_positive"


QUIET = (Status.ACCEPTED, Status.FALSE_POSITIVE)

_TITLES = {
    Kind.SECRET: "A secret was exposed",
    Kind.RISK: "Risky action",  # and no verb, as it may not have run
    Kind.BYPASS: "Calls bypassed the gateway",
    Kind.UNJUDGED: "Calls ran with no policy asked",
    Kind.TOOL_CHANGED: "A tool's definition changed",
    Kind.DENIED: "A call was denied",
}
_SILENT_TITLES = {Silent.SESSION: "A session reported no hooks", Silent.DEVICE: "A device fell silent"}
_SILENT_ADVICE = {
    Silent.SESSION: "The gateway saw its tools' results, and no hook reported on it. The hooks may be missing, "
    "switched off, or unable to reach the server. `toolledger doctor` on that machine checks them.",
    Silent.DEVICE: f"Its hooks used to report, and then nothing came for {SILENT_WORKING_DAYS} working days. It may "
    "simply not have been used. If it was, `toolledger doctor` there checks the hooks and the token.",
}
_ADVICE = {
    Kind.SECRET: "It was redacted only here: the model and its provider may have had it. Replace it.",
    Kind.BYPASS: "Their session used the gateway, yet it never saw the model ask for them. Check the client's set-up.",
    Kind.UNJUDGED: "No rule could have stopped them: a hook was off, the server was away, or the tool has no hook. "
    "`toolledger doctor` on that machine checks the hooks.",
    Kind.TOOL_CHANGED: "A model follows what a tool's description says. Accept the change if it asks for nothing new. "
    "A resolved one opens again if the tool is still offered in this form.",
}
_HARMS = {Kind.SECRET: 9, Kind.TOOL_CHANGED: 7, Kind.BYPASS: 5, Kind.DENIED: 4, Kind.UNJUDGED: 3}
_SILENT_HARMS = {Silent.SESSION: 4, Silent.DEVICE: 2}
_KNOWN_BY_NAME_ALONE = ("named-", "password")
"""How the rules begin that know a secret only by the name beside it. They are wrong more often than the others."""
_LESS_SURE_HARM = 6
_OBJECTED_HARM = 6


def title_of(kind: Kind, subject: str | None) -> str:
    """`subject` is a secret's rule, a risk's name or a policy's name, and never a user's text."""
    if kind == Kind.SILENT:
        return _SILENT_TITLES[Silent(subject or "")]
    return f"{_TITLES[kind]}: {subject}" if subject else _TITLES[kind]


def advice_on(kind: Kind, subject: str | None) -> str:
    if kind == Kind.SILENT:
        return _SILENT_ADVICE[Silent(subject or "")]
    return RISKS[Risk(subject or "")].meaning if kind is Kind.RISK else _ADVICE[kind]


def harm_of(kind: Kind, subject: str | None) -> int:
    """From 1 to 10, on the scale of the risks."""
    if kind is Kind.RISK:
        return RISKS[Risk(subject or "")].harm
    if kind == Kind.SILENT:
        return _SILENT_HARMS[Silent(subject or "")]
    if kind is Kind.SECRET and subject and subject.startswith(_KNOWN_BY_NAME_ALONE):
        return _LESS_SURE_HARM
    if kind is Kind.UNJUDGED and subject:  # a policy objected in hindsight
        return _OBJECTED_HARM
    return _HARMS[kind]
