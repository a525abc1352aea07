"""The API that handlers are written against."""

__version__ = "0.1.0"
