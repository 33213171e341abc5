"""Alerts: their events for integrators, and their deliveries for admins."""
