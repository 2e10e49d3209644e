"""The engine that both methods share: Gaussian and discrete networks, and the search."""
