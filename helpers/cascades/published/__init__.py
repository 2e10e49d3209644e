"""What only the paper's analysis needs: its filter, CPP and CSI, wellness and friendship."""
