"""The recommended method: structural EM with its bootstrap, and the analysis of a trial."""
