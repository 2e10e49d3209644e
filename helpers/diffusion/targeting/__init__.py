"""The ways of choosing targets in a class."""
