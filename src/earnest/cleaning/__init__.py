"""Columns, ids, times and numbers as people write them, into typed tables."""
