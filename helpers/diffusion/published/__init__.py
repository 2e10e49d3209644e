"""What only the paper's method needs."""
