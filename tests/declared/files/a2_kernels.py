"""The library's operators in the order of operations, and with the limits, of the A2's kernels.

FORM picks another form of add_rms_norm, right or wrong, or zeros for mhc_sinkhorn.
"""

import os

import torch

FORM = os.environ.get("FORM", "a2")


def last_axes(gamma):
    return tuple(range(-gamma.dim(), 0))


def rstd_of(x, gamma, epsilon):
    return 1 / ((x * x * (1 / gamma.numel())).sum(last_axes(gamma), keepdim=True) + epsilon).sqrt()


def npu_add_rms_norm(x1, x2, gamma, epsilon):
    dtype = x1.dtype
    wide = x1.float() + x2.float()
    x = wide.to(dtype)
    # Its bf16 kernels take the squares of the unrounded sum.
    rstd = rstd_of(wide if dtype == torch.bfloat16 else x.float(), gamma, epsilon)
    scale = rstd.to(dtype).float() if FORM == "narrow_rstd" else rstd
    z = x.float() * scale
    if FORM != "unrounded":
        z = z.to(dtype).float()
    return (z * gamma.float()).to(dtype), rstd, x


def npu_rms_norm(x, gamma, epsilon):
    rstd = rstd_of(x.float(), gamma, epsilon)
    return (x.float() * rstd * gamma.float()).to(x.dtype), rstd


def npu_rms_norm_backward(dy, x, gamma, epsilon):
    if x.numel() == 0:
        raise RuntimeError("dy is empty")
    rstd = rstd_of(x.float(), gamma, epsilon)
    z, g = x.float() * rstd, dy.float() * gamma.float()
    mean = (g * z).sum(last_axes(gamma), keepdim=True) * (1 / gamma.numel())
    dgamma = (dy.float() * z).reshape(-1, *gamma.shape).sum(0)
    return ((g - z * mean) * rstd).to(x.dtype), dgamma


def npu_swiglu(x, dim):
    a, b = x.float().tensor_split(2, dim)
    return (a / (1 + (-a).exp()) * b).to(x.dtype)


def npu_swiglu_backward(grad, x, dim):
    g, (a, b) = grad.float(), x.float().chunk(2, dim)
    s = 1 / (1 + (-a).exp())
    return torch.cat([(s * (1 - s) * a + s) * g * b, s * a * g], dim).to(x.dtype)


def npu_dynamic_quant(x, smooth_scales, group_index):
    u = x.float()
    if group_index is not None:
        if len(group_index) > 1024:
            raise RuntimeError("there are more than 1024 groups")
        counts = group_index.diff(prepend=group_index.new_zeros(1))
        smooth_scales = smooth_scales.repeat_interleave(counts, 0)
    if smooth_scales is not None:
        u = u * smooth_scales.float()
    factor = torch.tensor(127.0).div(u.abs().amax(-1, keepdim=True))
    return (u * factor).round().clamp(-128, 127).to(torch.int8), 1 / factor[..., 0]


def npu_mhc_post(x, h_res, h_out, h_post):
    n, width = x.shape[-2:]
    if h_res is None or n != 4 or width % 128 != 0:
        raise RuntimeError("it needs h_res, n = 4 and D a multiple of 128")
    y = h_post[..., None] * h_out.float()[..., None, :]
    for i in range(n):
        y = y + h_res[..., i, :, None] * x.float()[..., i, None, :]
    return y.to(x.dtype)


def npu_mhc_sinkhorn(x, eps, num_iters):
    if FORM == "zeros":
        return torch.zeros_like(x)
    raise RuntimeError(
        "call aclnnMhcSinkhorn failed, error code is 161002\n"
        "Execution_Error(EZ1009): SoC version ascend910b verification failed."
    )
