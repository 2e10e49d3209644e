"""The method of Wang et al. (2018), its baselines and its scores."""
