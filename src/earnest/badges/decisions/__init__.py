"""From verdicts to decisions: what to do with each badge, what to try next, and what to add."""
