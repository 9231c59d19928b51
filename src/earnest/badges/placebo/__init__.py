"""The default method: the award against placebo thresholds."""
