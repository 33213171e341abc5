"""The tools of the three agents beside this file. Neither they nor the agents know of toolledger."""


def find_order(number: int, detail: str) -> dict:
    """Look an order up."""
    return {"number": number, "status": "shipped", "detail": detail}


def cancel_order(reference: str) -> str:
    """Cancel an order."""
    raise LookupError(f"there is no order {reference}")


TOOLS = find_order, cancel_order
