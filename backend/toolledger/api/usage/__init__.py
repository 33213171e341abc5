"""Tokens and cost by day, model, user, project and client."""
