def joined(members, rows=None):
    """A list of tensors as one. Without the rows that each must have, they are stacked."""
    if isinstance(members, torch.Tensor):
        return members
    if len(members) == 1 and isinstance(members[0], (tuple, list)):
        (members,) = members
    members = [torch.as_tensor(each) for each in members]
    if rows is None:
        return torch.stack(members)
    assert [len(each) for each in members] == rows, "the members have other rows"
    return torch.cat(members)
