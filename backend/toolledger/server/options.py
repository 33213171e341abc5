"""What a server process is started with."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class ServeOptions:
    data_dir: Path
    public_url: str
    database_url: str
    redis_url: str | None
    json_logs: bool
    alone: bool
    """No other process serves from the same database."""
    config_file: Path
    """It need not exist yet."""
