"""The functions of the norms, the activations, RoPE, repeating, quantising and mHC."""

import torch
from library_package import c, put

from opsieve.library import (
    add_rms_norm,
    dynamic_quant,
    mhc_post,
    mhc_sinkhorn,
    quantize,
    rms_norm,
    rotary_mul,
    rotary_mul_backward,
    swiglu,
    swiglu_backward,
)

ROTARY_MODES = ("half", "interleave")


def aclnnRmsNorm(x, gamma, epsilon: c.double, yOut, rstdOut):
    put(rms_norm.kernel(x, gamma, epsilon), yOut, rstdOut)


def aclnnRmsNormGrad(dy, x, rstd, gamma, dxOut, dgammaOut):
    axes = tuple(range(-gamma.dim(), 0))
    assert rstd.dtype == torch.float32 and rstd.shape == x.sum(axes, keepdim=True).shape
    z, g = x.float() * rstd, dy.float() * gamma
    dx = (g - z * (g * z).mean(axes, keepdim=True)) * rstd
    put((dx.to(x.dtype), (dy * z).reshape(-1, *gamma.shape).sum(0)), dxOut, dgammaOut)


def aclnnAddRmsNorm(x1, x2, gamma, epsilon: c.double, yOut, rstdOut, xOut):
    put(add_rms_norm.kernel(x1, x2, gamma, epsilon), yOut, rstdOut, xOut)


def aclnnSwiGlu(x, dim: c.int64, out):
    put(swiglu.kernel(x, dim), out)


def aclnnSwiGluGrad(yGrad, x, dim: c.int64, out):
    put(swiglu_backward.kernel(yGrad, x, dim), out)


def aclnnRotaryPositionEmbedding(x, cos, sin, mode: c.int64, out):
    put(rotary_mul.kernel(x, cos, sin, ROTARY_MODES[mode]), out)


def aclnnRotaryPositionEmbeddingGrad(
    dy, cos, sin, xOptional, mode: c.int64, dxOut, dcosOut, dsinOut
):
    gradients = rotary_mul_backward.kernel(dy, xOptional, cos, sin, ROTARY_MODES[mode])
    put(gradients, dxOut, dcosOut, dsinOut)


def aclnnRepeatInterleaveWithDim(self, repeats, dim: c.int64, outputSize: c.int64, out):
    put(torch.repeat_interleave(self, repeats, dim, output_size=outputSize), out)


def aclnnRepeatInterleaveTensor(repeats, outputSize: c.int64, out):
    put(torch.repeat_interleave(repeats, output_size=outputSize), out)


def aclnnQuantize(x, scales, zeroPoints, dtype: c.dtype, axis: c.int32, out):
    put(quantize.kernel(x, scales, zeroPoints, dtype, axis, div_mode=True), out)


def aclnnAscendQuantV3(
    x, scale, offset, sqrtMode: c.bool, roundMode: c.text, dstType: c.int32, axis: c.int32, y
):
    along = (-1, *[1] * (-axis - 1))
    scale = scale.float().reshape(along)
    u = x * scale * scale if sqrtMode else x * scale
    u = getattr(torch, roundMode)(u if offset is None else u + offset.reshape(along))
    if c.dtype_of(dstType) == torch.int8:
        return put(u.clamp(-128, 127).to(torch.int8), y)
    nibbles = u.clamp(-8, 7).to(torch.int8).view(torch.uint8) & 15
    put((nibbles[..., ::2] | nibbles[..., 1::2] << 4).contiguous().view(y.dtype), y)


def aclnnDynamicQuantV2(
    x, smoothScalesOptional, groupIndexOptional, dstType: c.int64, yOut, scaleOut, offsetOut
):
    assert c.dtype_of(dstType) == torch.int8 and offsetOut is None
    put(dynamic_quant.kernel(x, smoothScalesOptional, groupIndexOptional), yOut, scaleOut)


def aclnnMhcPost(x, hRes, hOut, hPost, out):
    put(mhc_post.kernel(x, hRes, hOut, hPost), out)


def aclnnMhcSinkhorn(x, eps: c.float, numIters: c.int64, output, normOut, sumOut):
    assert normOut is None and sumOut is None
    put(mhc_sinkhorn.kernel(x, eps, numIters), output)
