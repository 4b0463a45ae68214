def call(function, arguments):
    """By name, except up to the last argument that the function calls something else."""
    try:
        known = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        known = []
    kinds = [each.kind.name for each in known]
    named = [each.name for each in known if each.kind.name != "POSITIONAL_ONLY"]
    count = max((i + 1 for i, name in enumerate(arguments) if name not in named), default=0)
    if "VAR_KEYWORD" in kinds and "VAR_POSITIONAL" not in kinds:
        count = min(count, sum(kind.startswith("POSITIONAL") for kind in kinds))
    pairs = list(arguments.items())
    return function(*[value for _, value in pairs[:count]], **dict(pairs[count:]))
