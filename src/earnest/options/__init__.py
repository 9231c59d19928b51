"""Every option, declared once for Python and the command line. Nothing here is slow to import."""
