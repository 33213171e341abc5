"""What may stand between a secret's name and its value. These expressions serve both RE2 and `re`."""

import re

from toolledger.rules.scanning.secrets.names import OTHER_WORDS, PASSWORD_WORDS

_QUOTE = r"""["'`]"""
_REST_OF_NAME = r"(?:(?:[_-]|(?-i:[A-Z0-9]))[\w-]{0,24})?"
_SCHEME = r"(?:(?:bearer|basic|token|bot|apikey|api-key|key|ssws|splunk|oauth|negotiate|ntlm|geniekey) )"

FIRM = {
    "member": r"\f=\n",
    "typed": r": ?&?(?:str|string|String|bytes|SecretStr) ?= ?| string = ",
    "assigned": rf"{_QUOTE}?(?:\]|\*\*)?[ \t]*(?:=>|:=|\?=|:-|!?={{1,3}}|:|：)(?:\*\*)?[ \t]*(?:[>|]-?\n +|\[ ?)?",
    "element": r">(?:<!\[CDATA\[)?",
}
"""Assignments in some syntax."""

_PUNCTUATION = r""":-|[\s"'`,:=>|?{()\[\]]|[<-]?- |->|\*\*|\.\.+ |：|→|—|│"""
_SYNTAX = r"\b(?:value|default|or)\b|--(?:value|body) |get; (?:set|init); \}"
_MARKUP = r"</?(?:key|name|value|string|td|th|dt|dd|code|span|b|strong)>"

LOOSE = {
    "told": r"(?: (?:for|of|to|on)(?: [\w.@'-]{1,24}){1,3})?(?: (?:is now|is set to|is|was|to):?|:) ",
    "near": rf"(?:{_PUNCTUATION}|{_MARKUP}|{_SYNTAX})+",
}
"""Prose, tables and any other punctuation. The value has to look the part."""

SCHEME = re.compile(f"(?i){_SCHEME}".encode())


def head(links: dict[str, str]) -> re.Pattern[bytes]:
    """From a name's telling word to its value. The last group names the link."""
    any_link = "|".join(f"(?P<{name}>{source})" for name, source in links.items())
    return re.compile(f"(?i)(?:{PASSWORD_WORDS}|{OTHER_WORDS}){_REST_OF_NAME}(?:{any_link})".encode())


def trigger(words: str, links: dict[str, str], value: str) -> str:
    """Asks for the value's first characters too, which keeps most code and prose from reaching Python."""
    opening = rf"(?:[bru@]?{_QUOTE}|“|‘)?{_SCHEME}?"
    return f"(?i)(?:{words}){_REST_OF_NAME}(?:{'|'.join(links.values())}){opening}{value}"
