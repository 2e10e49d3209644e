"""What holds up: the effect in steps, the test of influence, and the model of roles."""
