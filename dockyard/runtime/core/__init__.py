"""The core: it binds names to handlers, checks arguments and results, and runs a call."""
