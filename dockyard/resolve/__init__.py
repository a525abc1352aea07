"""Resolve the manifest's references: contracts by importing them, handlers by reading them."""
