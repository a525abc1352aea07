"""The OAuth resource server: an issuer's keys, the check of an access token, and the challenges."""

from dockyard.runtime.auth.bearer import OAuth

__all__ = ["OAuth"]
