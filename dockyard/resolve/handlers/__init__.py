"""The user's handlers: read without being imported, and stubbed where they are missing."""
