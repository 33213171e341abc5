"""The tools of the three agents beside this file. Unless told to, neither they nor the agents know of toolledger."""

import os
import sys


def find_order(number: int, detail: str) -> dict:
    """Look an order up."""
    return {"number": number, "status": "shipped", "detail": detail}


def cancel_order(reference: str) -> str:
    """Cancel an order."""
    raise LookupError(f"there is no order {reference}")


TOOLS = find_order, cancel_order
if sdk_path := os.environ.get("SDK_PATH"):
    sys.path += sdk_path.split(os.pathsep)  # last, so that the framework keeps its own libraries
    from toolledger.sdk import tool

    TOOLS = tuple(map(tool, TOOLS))
