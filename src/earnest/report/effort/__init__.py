"""Effort in words and figures."""
