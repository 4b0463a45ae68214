#pragma once

#include <string_view>

// The fixed parts of an exported Python test. It has only those that it uses.
namespace opsieve {

inline constexpr std::string_view kPythonLoad = R"py(def load(name):
    """A module, or a .py file. One that has moved is looked for beside this test."""
    if name.endswith(".py"):
        sys.path.insert(0, os.path.dirname(os.path.abspath(name)))
        name = os.path.basename(name)[:-3]
    return importlib.import_module(name)
)py";

inline constexpr std::string_view kPythonDeclarations = R"py(def declare(name, **_):
    """Stands in for opsieve.Operator, and keeps only the kernel."""
    same = lambda function: function
    kept = lambda function: DECLARED.setdefault(name, function)
    laws = {"invariant": same, "exact_invariant": same}
    return unittest.mock.Mock(kernel=kept, golden=same, forward=lambda *_: same, **laws)


DECLARED = {}
sys.modules["opsieve"] = unittest.mock.Mock(Operator=declare, FLOATS=(), FINITE=(-inf, inf))
# The expected values may rest on weights that the file draws.
random.seed(0)
torch.manual_seed(0)
if "numpy" in sys.modules:
    importlib.import_module("numpy.random").seed(0)
)py";

inline constexpr std::string_view kPythonCall = R"py(def call(function, arguments):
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
)py";

inline constexpr std::string_view kPythonRepeatGradient =
    R"py(def repeat_gradient(grad, x, repeats, dim):
    x = x.detach().to(grad.dtype).requires_grad_()
    return torch.autograd.grad(torch.repeat_interleave(x, repeats, dim), x, grad)[0]
)py";

inline constexpr std::string_view kPythonUnclamped = R"py(def unclamped(function, *args, **kwargs):
    """CANN refuses torch_npu's default limit, 0, and turns the clamp off with -1."""
    try:
        return function(*args, **kwargs)
    except RuntimeError as error:
        if re.search(FAULT, str(error)):
            raise
        return function(*args, **kwargs, clamp_limit=-1.0)
)py";

inline constexpr std::string_view kPythonPlaced =
    R"py(def placed(values, shape, strides, offset=0, before=0, after=1024):
    """A view with these strides, in memory whose other bytes are 0xff, which reads as NaN."""
    size = values.element_size()
    extent = offset + 1 + sum(max(n - 1, 0) * step for n, step in zip(shape, strides))
    memory = torch.full([before + extent * size + after], 0xFF, dtype=torch.uint8)
    offset += before // size
    memory.view(values.dtype).as_strided(values.shape, strides, offset).copy_(values)
    return memory.to(DEVICE).view(values.dtype).as_strided(shape, strides, offset)
)py";

inline constexpr std::string_view kPythonAtGuardPage = R"py(def at_guard_page(tensor):
    """The same view, of memory that ends where any access crashes."""
    data = memory_of(tensor)
    end = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = mmap.mmap(-1, end + mmap.PAGESIZE)
    pages[end - len(data) : end] = data
    page = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)) + end)
    assert ctypes.CDLL(None).mprotect(page, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    flat = torch.frombuffer(pages, dtype=torch.uint8, count=len(data), offset=end - len(data))
    return flat.view(tensor.dtype).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
)py";

inline constexpr std::string_view kPythonMemoryOf =
    R"py(def memory_of(tensor, without_elements=False):
    """The bytes of its whole storage."""
    memory = torch.tensor([], dtype=torch.uint8, device=tensor.device)
    memory = memory.set_(tensor.untyped_storage()).cpu().clone()
    if without_elements:
        view = tensor.shape, tensor.stride(), tensor.storage_offset()
        memory.view(tensor.dtype).as_strided(*view).zero_()
    return bytes(memory.tolist())
)py";

inline constexpr std::string_view kPythonGuarded =
    R"py(class Guarded(torch.overrides.TorchFunctionMode):
    """Fills what torch.empty and its kin return with 0xff, and puts bands of 0x7b around it."""

    def __init__(self):
        super().__init__()
        self.bands = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        made = function(*args, **(kwargs or {}))
        name = getattr(function, "__name__", "").removeprefix("new_")
        if not name.startswith(("empty", "zeros")) or made.numel() == 0:
            return made
        size, band = made.untyped_storage().nbytes(), 4096
        memory = torch.full([2 * size + 2 * band], 0x7B, dtype=torch.uint8, device=made.device)
        memory[band : band + size] = 0xFF if name.startswith("empty") else 0
        self.bands += [memory[:band], memory[band + size :]]
        own = memory[band:]
        if made.is_cpu:  # Here it can have a storage of its own, and so no offset.
            buffer = (ctypes.c_char * len(own)).from_address(own.data_ptr())
            buffer.owner = memory
            own = torch.frombuffer(buffer, dtype=torch.uint8)
        return own.view(made.dtype).as_strided(made.shape, made.stride())
)py";

inline constexpr std::string_view kPythonListed = R"py(def listed(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]
)py";

inline constexpr std::string_view kPythonAssertAllowed =
    R"py(    def assertAllowed(self, result, dtype, shape, low, high=None{0}):
        """Every correct kernel's result is from low to high, whatever its order of operations."""
        result = torch.as_tensor(result).detach().cpu()
        self.assertEqual((result.dtype, list(result.shape)), (dtype, shape))
        values = result.double().flatten().tolist()
        for i, (value, a, b) in enumerate(zip(values, low, high or low)):
{1}            if not a <= value <= b:
                self.fail(f"element {{i}} is {{value}}, not from {{a}} to {{b}}")
)py";

inline constexpr std::string_view kPythonAlso =
    R"py(            if also and also[i] & {"nan": 1, "inf": 2, "-inf": 4}.get(str(value), 0):
                continue
)py";

}  // namespace opsieve
