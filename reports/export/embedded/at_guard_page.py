def at_guard_page(tensor):
    """The same view, of memory that ends where any access crashes."""
    data = memory_of(tensor)
    end = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = mmap.mmap(-1, end + mmap.PAGESIZE)
    pages[end - len(data) : end] = data
    page = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)) + end)
    assert ctypes.CDLL(None).mprotect(page, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    flat = torch.frombuffer(pages, dtype=torch.uint8, count=len(data), offset=end - len(data))
    return flat.view(tensor.dtype).as_strided(
        tensor.shape, tensor.stride(), tensor.storage_offset()
    )
