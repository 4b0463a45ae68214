def load(name):
    """A module, or a .py file. One that has moved is looked for beside this test."""
    if name.endswith(".py"):
        sys.path.insert(0, os.path.dirname(os.path.abspath(name)))
        name = os.path.basename(name)[:-3]
    return importlib.import_module(name)
