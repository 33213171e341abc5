"""What stands in stored text for something that was taken out."""

MARKER = "[REDACTED_BY_GOVERNANCE]"
