"""The sources of the UI kit, as package data for the `svelte` generator."""
