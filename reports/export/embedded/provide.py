def provide(name, source):
    """Stands in for a module of opsieve's library."""
    sys.modules[name] = type(sys)(name)
    exec(source, vars(sys.modules[name]))
