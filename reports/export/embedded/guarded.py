class Guarded(torch.overrides.TorchFunctionMode):
    """Fills what torch.empty and its kin return with 0xff, and puts bands of 0x7b around it."""

    def __init__(self):
        super().__init__()
        self.bands = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        made = function(*args, **(kwargs or {}))
        name = getattr(function, "__name__", "").removeprefix("new_")
        if not name.startswith(("empty", "zeros")) or made.numel() == 0:
            return made
        size, band = made.untyped_storage().nbytes(), 4096
        memory = torch.full([2 * size + 2 * band], 0x7B, dtype=torch.uint8, device=made.device)
        memory[band : band + size] = 0xFF if name.startswith("empty") else 0
        self.bands += [memory[:band], memory[band + size :]]
        own = memory[band:]
        if made.is_cpu:  # Here it can have a storage of its own, and so no offset.
            buffer = (ctypes.c_char * len(own)).from_address(own.data_ptr())
            buffer.owner = memory
            own = torch.frombuffer(buffer, dtype=torch.uint8)
        return own.view(made.dtype).as_strided(made.shape, made.stride())
