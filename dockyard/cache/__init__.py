"""A cache that never changes an answer: each entry lists all that was read to make it."""
