def declare(name, **_):
    """Stands in for opsieve.Operator, and keeps only the kernel."""

    def same(function):
        return function

    def kept(function):
        return DECLARED.setdefault(name, function)

    laws = {"invariant": same, "exact_invariant": same}
    return unittest.mock.MagicMock(kernel=kept, golden=same, forward=lambda *_: same, **laws)


DECLARED = {}
sys.modules["opsieve"] = unittest.mock.MagicMock(Operator=declare, FLOATS=(), FINITE=(-inf, inf))
# The expected values may rest on weights that the file draws.
random.seed(0)
torch.manual_seed(0)
if "numpy" in sys.modules:
    importlib.import_module("numpy.random").seed(0)
