"""How many faulty kernels opsieve finds, beside two baselines. See docs/detection.md."""
