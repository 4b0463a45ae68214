def memory_of(tensor, without_elements=False):
    """The bytes of its whole storage."""
    memory = torch.tensor([], dtype=torch.uint8, device=tensor.device)
    memory = memory.set_(tensor.untyped_storage()).cpu().clone()
    if without_elements:
        view = tensor.shape, tensor.stride(), tensor.storage_offset()
        memory.view(tensor.dtype).as_strided(*view).zero_()
    return bytes(memory.tolist())
