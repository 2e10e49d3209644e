"""The paper's model, which both methods run. ``step.py`` holds its equations."""
