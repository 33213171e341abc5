"""The server's log, on standard error: lines for people, or one JSON object a line for collectors."""

import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime

from toolledger.common.errors import ToolledgerError


class LogFormat(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self.redact: Callable[[str], str] = str

    def format(self, record: logging.LogRecord) -> str:
        try:
            message = self.redact(super().format(record))
        except ToolledgerError as error:
            message = f"a message is withheld: {error}"
        at = datetime.fromtimestamp(record.created, UTC)
        level = record.levelname.lower()
        if self._as_json:
            time = at.isoformat(timespec="milliseconds")
            return json.dumps(
                {"time": time, "level": level, "logger": record.name, "pid": record.process, "message": message}
            )
        return f"{at.astimezone():%H:%M:%S} {'' if record.levelno == logging.INFO else f'{level}: '}{message}"


def start_logging(*, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormat(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("toolledger").setLevel(logging.INFO)
    logging.captureWarnings(True)


def scan_logs(redact: Callable[[str], str]) -> None:
    """An exception's message may quote what a client sent, so it is scanned like anything else that is kept."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler.formatter, LogFormat):
            handler.formatter.redact = redact
