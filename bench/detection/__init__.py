"""How many faulty kernels opsieve finds, beside two baselines. See docs/reference/figures.md."""
