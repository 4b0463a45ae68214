def assertAllowed(self, result, dtype, shape, low, high=None, also=None, numbers=None):
    """Every correct kernel's result is from low to high, whatever its order of operations."""
    result = torch.as_tensor(result).detach().cpu()
    if str(result.dtype) in ("torch.float8_e8m0fnu", "torch.float4_e2m1fn_x2"):
        result = result.view(torch.uint8)
    self.assertEqual((result.dtype, list(result.shape)), (dtype, shape))
    values = result.double().flatten().tolist()
    if numbers:
        values = [numbers[int(code)] for code in values]
    for i, (value, a, b) in enumerate(zip(values, low, high or low)):
        if also and also[i] & {"nan": 1, "inf": 2, "-inf": 4}.get(str(value), 0):
            continue
        if not a <= value <= b:
            self.fail(f"element {i} is {value}, not from {a} to {b}")
