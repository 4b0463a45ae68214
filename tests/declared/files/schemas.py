"""Calls the library's kernels on tensors that say they are on an NPU, by torch_npu's schemas."""

import types
from pathlib import Path
from unittest import mock

import torch

from opsieve import files, library_source
from opsieve.tracing.tape import TORCH_DTYPES

LINES = Path(__file__).with_name("torch_npu_schemas.txt").read_text().splitlines()
SCHEMAS = [line for line in LINES if line.startswith("npu_")]


class OnNpu(torch.Tensor):
    device = types.SimpleNamespace(type="npu")


def stand_in(declared):
    dtype = torch.float32 if declared.kind == "data" else torch.int64
    return torch.ones([8] * len(declared.forms[0][1]), dtype=dtype).as_subclass(OnNpu)


@mock.patch.object(torch, "npu", mock.Mock(), create=True)
def called_by_library():
    """For each operator, the functions that its kernel calls."""
    called = {}
    library = torch.library.Library("npu", "DEF")
    for schema in SCHEMAS:
        function = schema.partition("(")[0]

        def note(*_, function=function, **__):
            called[name].add(function)
            returns = getattr(torch.ops.npu, function).default._schema.returns
            others = {"List[Tensor]": [torch.ones(8)], "int": 0}
            results = [others.get(str(each.type), torch.ones(8)) for each in returns]
            return results[0] if len(results) == 1 else tuple(results) or None

        library.define(schema)
        library.impl(function, note, "CompositeExplicitAutograd")
    for name, path in library_source.files().items():
        file = files.module_of(str(path))
        arguments = {key: stand_in(each) for key, each in file.op.inputs.items()}
        for key, each in file.op.passing.items():
            if each.is_list and key in arguments:
                arguments[key] = list(arguments[key])
        for key, each in file.op.attributes.items():
            first = each.options[0]
            arguments[key] = first and TORCH_DTYPES[first] if each.type == "dtype" else first
        called[name] = set()
        file.kernel(**arguments)
    return called
