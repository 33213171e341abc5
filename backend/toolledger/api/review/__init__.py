"""The inbox: items, their evidence, and decisions on them."""
