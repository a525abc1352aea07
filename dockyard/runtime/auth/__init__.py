"""The OAuth resource server's core: an issuer's keys, and the check of an access token."""
