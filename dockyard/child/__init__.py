"""Run the user's code in a child process, where it can print, exit, hang or crash."""
