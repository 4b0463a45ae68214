"""The example, with each call written to calls.txt. Its rope returns what Nq asks for."""

import kernels
import torch


def shown(value):
    if not isinstance(value, torch.Tensor):
        return repr(value)
    dtype = str(value.dtype).removeprefix("torch.")
    view = "" if value.is_contiguous() else f"{value.stride()}+{value.storage_offset()}"
    return f"{dtype}{list(value.shape)}{view}"


def rope(query, key, *args, **kwargs):
    stale = query.clone()
    kernels.npu_apply_rotary_pos_emb(query, key, *args, **kwargs)
    if query.shape[-2] == 5:
        fresh = query.clone()
        query.copy_(stale)
        return fresh, key
    return {2: None, 3: [query.clone(), key.clone()], 4: (stale, key)}.get(
        query.shape[-2], (query, key)
    )


def __getattr__(name):
    function = rope if name == "npu_apply_rotary_pos_emb" else getattr(kernels, name)

    def record(*args, **kwargs):
        words = [*map(shown, args), *(f"{key}={shown(value)}" for key, value in kwargs.items())]
        with open("calls.txt", "a") as calls:
            print(f"{name}({', '.join(words)})", file=calls)
        return function(*args, **kwargs)

    return record
