"""The recommended model: small-area estimates from a Gaussian process."""
