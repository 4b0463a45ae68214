"""The functions of the matrix products, MoE routing, sampling and the narrow quantisers."""

import torch
from library_package import c, put

import opsieve
from opsieve.library import clipped_swiglu, top_k_top_p
from opsieve.library.matmul import (
    convert_weight_to_int4pack,
    grouped_matmul,
    grouped_matmul_swiglu_quant_v2,
    quant_matmul,
    transpose_batchmatmul,
)
from opsieve.library.moe import moe_gating_top_k, moe_init_routing_v2, moe_token_unpermute
from opsieve.library.quant import dynamic_mx_quant, kronecker_quant

FP4 = {40: opsieve.e2m1x2, 41: opsieve.e1m2x2}


def only(tensors):
    if tensors is None:
        return None
    (tensor,) = tensors
    return tensor


def aclnnQuantMatmulV5(
    x1, x2, x1Scale, x2Scale, yScale, x1Offset, x2Offset, yOffset, bias, transposeX1: c.bool,
    transposeX2: c.bool, groupSize: c.int64, out,
):  # fmt: skip
    assert (yScale, x1Offset, x2Offset, yOffset, transposeX1, groupSize) == (*[None] * 4, False, 0)
    put(quant_matmul.kernel(x1, x2, x2Scale, x1Scale, bias, out.dtype, transposeX2, False), out)


def aclnnQuantMatmulWeightNz(
    x1, x2, x1Scale, x2Scale, yScale, x1Offset, x2Offset, yOffset, bias, transposeX1: c.bool,
    transposeX2: c.bool, groupSize: c.int64, out,
):  # fmt: skip
    k, n = x1.shape[-1], out.shape[-1]
    x2 = opsieve.from_nz(x2, *((n, k) if transposeX2 else (k, n)))
    unused = (yScale, x1Offset, x2Offset, yOffset)
    aclnnQuantMatmulV5(x1, x2, x1Scale, x2Scale, *unused, bias, transposeX1, transposeX2, 0, out)


def aclnnGroupedMatmulV5(
    x: c.tensors, weight: c.tensors, biasOptional: c.tensors, scaleOptional: c.tensors,
    offsetOptional: c.tensors, antiquantScaleOptional: c.tensors,
    antiquantOffsetOptional: c.tensors, perTokenScaleOptional: c.tensors, groupListOptional,
    activationInputOptional: c.tensors, activationQuantScaleOptional: c.tensors,
    activationQuantOffsetOptional: c.tensors, splitItem: c.int64, groupType: c.int64,
    groupListType: c.int64, actType: c.int64, tuningConfigOptional: c.ints, out: c.tensors,
    activationFeatureOutOptional: c.tensors, dynQuantScaleOutOptional: c.tensors,
):  # fmt: skip
    assert (splitItem, groupType, actType) == (2, 0, 0)
    tensors = map(only, (x, weight, biasOptional, scaleOptional, perTokenScaleOptional))
    put(grouped_matmul.kernel(*tensors, groupListOptional, groupListType, False), only(out))


def aclnnGroupedMatmulWeightNz(
    x: c.tensors, weight: c.tensors, biasOptional: c.tensors, scaleOptional: c.tensors,
    offsetOptional: c.tensors, antiquantScaleOptional: c.tensors,
    antiquantOffsetOptional: c.tensors, perTokenScaleOptional: c.tensors, groupListOptional,
    activationInputOptional: c.tensors, activationQuantScaleOptional: c.tensors,
    activationQuantOffsetOptional: c.tensors, splitItem: c.int64, groupType: c.int64,
    groupListType: c.int64, actType: c.int64, tuningConfigOptional: c.ints,
    quantGroupSize: c.int64, out: c.tensors, activationFeatureOutOptional: c.tensors,
    dynQuantScaleOutOptional: c.tensors,
):  # fmt: skip
    assert (splitItem, groupType, actType, quantGroupSize) == (2, 0, 0, 0)
    plain = [opsieve.from_nz(only(weight), only(x).shape[-1], only(out).shape[-1])]
    tensors = map(only, (x, plain, biasOptional, scaleOptional, perTokenScaleOptional))
    put(grouped_matmul.kernel(*tensors, groupListOptional, groupListType, False), only(out))


def aclnnGroupedMatmulSwigluQuantWeightNzV2(
    x, weight: c.tensors, weightScale: c.tensors, weightAssistMatrix: c.tensors, bias, xScale,
    smoothScale, groupList, dequantMode: c.int64, dequantDtype: c.int64, quantMode: c.int64,
    groupListType: c.int64, tuningConfigOptional: c.ints, output, outputScale,
):  # fmt: skip
    assert (dequantMode, dequantDtype, quantMode) == (0, 0, 0)
    plain = opsieve.from_nz(only(weight), x.shape[-1], 2 * output.shape[-1])
    tensors = (x, plain, only(weightScale), xScale, groupList)
    put(grouped_matmul_swiglu_quant_v2.kernel(*tensors, groupListType), output, outputScale)


def aclnnTransposeBatchMatMul(
    x1, x2, bias, scale, permX1: c.ints, permX2: c.ints, permY: c.ints, cubeMathType: c.int8,
    batchSplitFactor: c.int32, out,
):  # fmt: skip
    assert (bias, scale, permX2, permY, cubeMathType) == (None, None, [0, 1, 2], [1, 0, 2], 0)
    put(transpose_batchmatmul.kernel(x1, x2, permX1, batchSplitFactor), out)


def aclnnNpuFormatCast(srcTensor, dstTensor):
    # An NZ tensor arrives in the shape of its storage.
    if srcTensor.dim() < dstTensor.dim():
        return put(opsieve.to_nz(srcTensor), dstTensor)
    put(opsieve.from_nz(srcTensor, *dstTensor.shape[-2:]), dstTensor)


def aclnnConvertWeightToINT4Pack(weight, weightInt4Pack):
    put(convert_weight_to_int4pack.kernel(weight), weightInt4Pack)


def aclnnMoeTokenUnpermute(
    permutedTokens, sortedIndices, probsOptional, paddedMode: c.bool,
    restoreShapeOptional: c.ints, out,
):  # fmt: skip
    assert (paddedMode, restoreShapeOptional) == (False, None)
    put(moe_token_unpermute.kernel(permutedTokens, sortedIndices, probsOptional), out)


def aclnnMoeInitRoutingV3(
    x, expertIdx, scaleOptional, offsetOptional, activeNum: c.int64, expertCapacity: c.int64,
    expertNum: c.int64, dropPadMode: c.int64, expertTokensNumType: c.int64,
    expertTokensNumFlag: c.bool, quantMode: c.int64, activeExpertRangeOptional: c.ints,
    rowIdxType: c.int64, expandedXOut, expandedRowIdxOut, expertTokensCountOrCumsumOut,
    expandedScaleOut,
):  # fmt: skip
    assert (activeNum, dropPadMode, expertTokensNumFlag) == (expertIdx.numel(), 0, True)
    modes = (expertNum, expertTokensNumType, quantMode, activeExpertRangeOptional, rowIdxType)
    outputs = (expandedXOut, expandedRowIdxOut, expertTokensCountOrCumsumOut, expandedScaleOut)
    assert all(each is not None for each in outputs)
    put(moe_init_routing_v2.kernel(x, expertIdx, scaleOptional, *modes), *outputs)


def aclnnMoeGatingTopK(
    x, biasOptional, k: c.int64, kGroup: c.int64, groupCount: c.int64, groupSelectMode: c.int64,
    renorm: c.int64, normType: c.int64, outFlag: c.bool, routedScalingFactor: c.double,
    eps: c.double, yOut, expertIdxOut, outOut,
):  # fmt: skip
    assert renorm == 0 and outOut is not None
    modes = (kGroup, groupCount, groupSelectMode, normType, outFlag, routedScalingFactor, eps)
    results = moe_gating_top_k.kernel(x, k, biasOptional, *modes)
    put(results, yOut, expertIdxOut, outOut if outFlag else None)


def aclnnApplyTopKTopP(logits, p, k, out):
    put(top_k_top_p.kernel(logits, p, k), out)


def aclnnClippedSwiglu(
    x, groupIndexOptional, dim: c.int64, alpha: c.double, limit: c.double, bias: c.double,
    interleaved: c.bool, out,
):  # fmt: skip
    put(clipped_swiglu.kernel(x, groupIndexOptional, dim, alpha, limit, bias, interleaved), out)


def aclnnDynamicMxQuant(
    x, axis: c.int64, roundModeOptional: c.text, dstType: c.int64, blocksize: c.int64,
    scaleAlg: c.int64, yOut, mxscaleOut,
):  # fmt: skip
    dtype = FP4.get(dstType) or c.dtype_of(dstType)
    results = dynamic_mx_quant.kernel(x, axis, roundModeOptional, dtype, blocksize, scaleAlg)
    put(results, yOut, mxscaleOut)


def aclnnFlatQuant(x, kroneckerP1, kroneckerP2, clipRatio: c.double, out, quantScale):
    assert out.dtype == torch.uint8
    put(kronecker_quant.kernel(x, kroneckerP1, kroneckerP2, clipRatio), out, quantScale)
