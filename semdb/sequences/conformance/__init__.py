"""What is unusual: invariants and other evidence, calibrated on the learned traces."""
