def placed(values, shape, strides, offset=0, before=0, after=1024):
    """A view with these strides, in memory whose other bytes are 0xff, which reads as NaN."""
    size = values.element_size()
    extent = offset + 1 + sum(max(n - 1, 0) * step for n, step in zip(shape, strides))
    memory = torch.full([before + extent * size + after], 0xFF, dtype=torch.uint8)
    offset += before // size
    memory.view(values.dtype).as_strided(values.shape, strides, offset).copy_(values)
    return memory.to(DEVICE).view(values.dtype).as_strided(shape, strides, offset)
