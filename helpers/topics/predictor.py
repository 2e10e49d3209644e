"""The notebooks of workshop kits import ``activity_features`` from here."""

from helpers.topics.recommended.features import activity_features as activity_features
