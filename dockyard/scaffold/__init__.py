"""Write a new project, and add to one."""
