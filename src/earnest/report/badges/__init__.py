"""A badge's assessment in words, tables and figures."""
