def listed(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]
