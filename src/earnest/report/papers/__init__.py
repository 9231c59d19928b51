"""The two papers' experiments, as tables, figures and sentences."""
