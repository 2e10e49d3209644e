"""The EM for a probability on every arc, which Saito's model, CPP and CSI share."""
