"""Calls the library's kernels on tensors that say they are on an NPU, by torch_npu's schemas."""

import importlib
import types

import torch

TENSORS = "(Tensor, Tensor, Tensor)"
SCHEMAS = [
    "npu_swiglu(Tensor self, int dim=-1) -> Tensor",
    "npu_swiglu_backward(Tensor grad_output, Tensor self, int dim=-1) -> Tensor",
    "npu_rotary_mul(Tensor self, Tensor r1, Tensor r2, str rotary_mode='half', "
    "Tensor? rotate=None) -> Tensor",
    "npu_rotary_mul_backward(Tensor grad, Tensor self, Tensor r1, Tensor r2, "
    f"str rotary_mode='half') -> {TENSORS}",
    "npu_quantize(Tensor self, Tensor scales, Tensor? zero_points, int dtype, int axis=1, "
    "bool div_mode=True) -> Tensor",
    "npu_dynamic_quant(Tensor input, *, Tensor? smooth_scales=None, Tensor? group_index=None, "
    "int? dst_type=None) -> (Tensor, Tensor)",
    "npu_rms_norm(Tensor self, Tensor gamma, float epsilon=1e-06) -> (Tensor, Tensor)",
    "npu_rms_norm_backward(Tensor dy, Tensor self, Tensor gamma, Tensor rstd) -> (Tensor, Tensor)",
    f"npu_add_rms_norm(Tensor x1, Tensor x2, Tensor gamma, float epsilon=1e-06) -> {TENSORS}",
    "npu_mhc_post(Tensor x, Tensor? h_res, Tensor h_out, Tensor h_post) -> Tensor",
    "npu_mhc_sinkhorn(Tensor x, *, float eps=1e-6, SymInt num_iters=20, int out_flag=0) "
    f"-> {TENSORS}",
]


class OnNpu(torch.Tensor):
    device = types.SimpleNamespace(type="npu")


def called_by_library():
    called = set()
    library = torch.library.Library("npu", "DEF")
    for schema in SCHEMAS:
        name, results = schema.partition("(")[0], schema.partition("->")[2].count("Tensor")

        def note(*_, name=name, results=results, **__):
            called.add(name)
            return tuple(torch.ones(1) for _ in range(results)) if results > 1 else torch.ones(1)

        library.define(schema)
        library.impl(name, note, "CompositeExplicitAutograd")
    for schema in SCHEMAS:
        file = importlib.import_module(f"opsieve.library.{schema.partition('(')[0][4:]}")
        arguments = {name: torch.ones(16).as_subclass(OnNpu) for name in file.op.inputs}
        for name, each in file.op.attributes.items():
            first = each.options[0]
            arguments[name] = getattr(torch, first) if each.type == "dtype" else first
        file.kernel(**arguments)
    return called
