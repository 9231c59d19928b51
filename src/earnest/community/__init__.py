"""The tables of a community, their selection, and the Parquet store."""

from earnest.community.model import Community

__all__ = ["Community"]
