"""Deliver a project: build its artifacts, or register it with a host."""
