"""The tables of a community, their checks, and the Parquet store."""

from earnest.community.model import Community
from earnest.community.options import ReadOptions
from earnest.community.provenance import Provenance, RowCount

__all__ = ["Community", "Provenance", "ReadOptions", "RowCount"]
