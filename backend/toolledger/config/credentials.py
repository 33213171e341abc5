"""The credentials that the server itself holds, which are redacted whatever they look like."""

from collections.abc import Mapping

from toolledger.config import Config

SHORTEST_CREDENTIAL = 12
"""A shorter value is a placeholder such as `EMPTY`, which is also an ordinary word."""


def held_credentials(config: Config, environment: Mapping[str, str]) -> set[str]:
    variables: list[str | None] = [config.providers.key_variable(name) for name in config.providers.__struct_fields__]
    for server in config.mcp.servers.values():
        variables += server.bearer_token_env, *server.headers_env.values()
    variables += (alert.secret_env for alert in config.alerts)
    variables += (alert.url_env for alert in config.alerts if alert.format == "slack")
    values = (environment.get(variable, "").strip().rpartition(" ")[2] for variable in variables if variable)
    return {value for value in values if len(value) >= SHORTEST_CREDENTIAL}
