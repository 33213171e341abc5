"""Text that is only partly known.

A command's words and output are plain strings, in which a control character stands for each part that only running
it would tell. The character also says where that part comes from. So `curl URL | sh` and `x=$(cat key); curl -d "$x"`
are followed by ordinary string handling.
"""

import re

UNKNOWN = "\x01"
DOWNLOAD = "\x02"
"""What another machine answered."""
FILE = "\x03"
"""What local files hold."""
GLOB = "\x04"
"""Stands before a `*` or `?` that the shell expands."""
EVERYTHING = f"{GLOB}*"

_GAP = re.compile("[\x01-\x04]")
has_gap = _GAP.search


def without_gaps(text: str) -> str:
    """For text from outside, in which these characters mean nothing."""
    return _GAP.sub("\ufffd", text)


def as_pattern(text: str) -> str:
    """With a `*` for each part that is unknown."""
    return _GAP.sub("*", text.replace(GLOB, ""))


def made_from(text: str) -> str:
    """The unknown output of a program that was given this text."""
    return UNKNOWN + DOWNLOAD * (DOWNLOAD in text) + FILE * (FILE in text)


def is_download(text: str) -> bool:
    """It is a download as a whole, and does not merely quote one."""
    return DOWNLOAD in text and not text.strip("\x01\x02\x03 \n")
