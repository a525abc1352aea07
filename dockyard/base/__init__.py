"""What every layer uses: diagnostics, the project's place, processes, and JSON text."""
