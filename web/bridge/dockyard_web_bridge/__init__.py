"""The sources of the App bridge, as package data for the `svelte` generator."""
