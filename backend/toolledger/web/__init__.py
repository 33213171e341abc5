"""What every HTTP feature is built from: the shared services, and helpers for Litestar and raw ASGI handlers."""
