"""The core: it binds names to handlers, checks arguments and results, and runs a call.

It knows no transport, database or protocol version. A tool's call goes through `tools`, `rounds`
and `handlers`, in that order.
"""
