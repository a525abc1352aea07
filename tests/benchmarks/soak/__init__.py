"""Many connections to one server for a while: no error, and flat memory."""
