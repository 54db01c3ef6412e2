"""Reaching a goal."""
