"""The config file. Each feature declares its own section."""

from pathlib import Path

from msgspec import field

from toolledger.common.settings import Section
from toolledger.config.access import AuthSettings, ServerSettings
from toolledger.config.alerts import AlertSettings, check_destinations
from toolledger.config.gateway import Providers, Route
from toolledger.config.mcp import McpSettings
from toolledger.config.reading import read_toml
from toolledger.config.retention import RetentionSettings, ToolSettings
from toolledger.config.telemetry import TelemetrySettings
from toolledger.rules.governance import GovernanceSettings
from toolledger.rules.scanning import ScanSettings

FILE_NAME = "toolledger.toml"


class Config(Section):
    server: ServerSettings = field(default_factory=ServerSettings)
    auth: AuthSettings = field(default_factory=AuthSettings)
    providers: Providers = field(default_factory=Providers)
    routes: tuple[Route, ...] = ()
    mcp: McpSettings = field(default_factory=McpSettings)
    tools: ToolSettings = field(default_factory=ToolSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
    governance: GovernanceSettings = field(default_factory=GovernanceSettings)
    scanning: ScanSettings = field(default_factory=ScanSettings)
    telemetry: TelemetrySettings | None = None
    alerts: tuple[AlertSettings, ...] = ()

    def __post_init__(self) -> None:
        check_destinations(self.alerts)


def config_path(named: Path | None, data_dir: Path) -> Path:
    return named or data_dir / FILE_NAME


def load_config(path: Path | None, data_dir: Path | None = None) -> Config:
    """The named file, or else the data directory's, or else the defaults."""
    if path is None and data_dir and (data_dir / FILE_NAME).exists():
        path = data_dir / FILE_NAME
    return read_toml(path, Config) if path else Config()
