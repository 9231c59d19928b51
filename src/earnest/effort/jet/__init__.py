"""Stanines, and the sampler of JET and αJET. `lanes` holds its vector code."""
