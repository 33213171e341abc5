"""The export of calls as OpenTelemetry spans."""
