"""A badge's launch as a natural experiment."""
