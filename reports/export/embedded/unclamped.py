def unclamped(function, *args, **kwargs):
    """CANN refuses torch_npu's default limit, 0, and turns the clamp off with -1."""
    try:
        return function(*args, **kwargs)
    except RuntimeError as error:
        if re.search(FAULT, str(error)):
            raise
        return function(*args, **kwargs, clamp_limit=-1.0)
