"""The built-in generators. They use nothing but `dockyard.plugin`."""
