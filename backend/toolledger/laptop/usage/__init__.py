"""Tokens by request, from the clients' own records. The hook command passes here, so nothing is imported."""
