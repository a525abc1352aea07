"""The local MCP client behind the test kit, the test gate, the inspector and the boot check.

The SDK's client hides the messages and knows no Tasks, and these four need both.
"""
