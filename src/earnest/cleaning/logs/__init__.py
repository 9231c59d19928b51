"""One event log, whose rows are actions, awards and perhaps posts."""
