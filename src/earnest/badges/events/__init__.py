"""Who did what when, and which action earned each award."""
