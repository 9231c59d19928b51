"""Members dealt into arms by lot, of which the holdout could not get the badge."""
