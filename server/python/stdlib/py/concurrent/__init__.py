"""The package around `futures`."""
