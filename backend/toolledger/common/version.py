"""The release's number. Reading it from the package's metadata would take longer than a whole hook."""

VERSION = "0.1.0"
