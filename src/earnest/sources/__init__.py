"""One reader per input format, each giving a `Community`, and the platforms' badge catalogues."""

from earnest.sources.detect import import_source, load

__all__ = ["import_source", "load"]
