"""Stands in for torch_npu on a CANN that turns the clamp off with -1, and lacks the rest."""

import os

import kernels
import torch

__version__ = "2.9.0.stand-in"
assert os.environ["ASCEND_LAUNCH_BLOCKING"] == "1"
torch.cpu.get_device_name = lambda device: "Ascend950PR_9579"


def npu_swiglu_group_quant_backward(grad_y, x, *, clamp_limit=0.0, **tensors):
    if clamp_limit == 0:
        raise RuntimeError("call aclnnSwigluGroupQuantGrad failed, error code is 161002")
    limit = 0.0 if clamp_limit == -1 else clamp_limit
    return kernels.npu_swiglu_group_quant_backward(grad_y, x, clamp_limit=limit, **tensors)


def npu_mhc_pre(*tensors, **options):
    raise RuntimeError("call aclnnMhcPre failed, error code is 561103\nConfig_Error(EZ1013)")


def npu_anti_quant(x, scale, **options):
    assert torch.are_deterministic_algorithms_enabled()
    if x.numel() > 4:
        raise RuntimeError("call aclnnAscendAntiQuant failed, error code is 507035")
    return kernels.npu_anti_quant(x, scale, **options)
