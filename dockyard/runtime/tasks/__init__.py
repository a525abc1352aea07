"""Tasks: calls that outlive their request, their connection and their process.

The store is the only authority on a task. Every change to one is a transaction that starts from
what is stored, so of two that race, the second finds the first's result and leaves it be.
"""
