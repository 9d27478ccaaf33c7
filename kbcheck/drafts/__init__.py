"""Check text that is not saved yet, in the fleet that it is meant for."""
