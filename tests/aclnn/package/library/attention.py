"""The functions of attention."""

import torch
from library_package import c, put

from opsieve.library.attention import (
    attention_update,
    fused_infer_attention_score_v2,
    fusion_attention,
    lightning_indexer,
)

TRIANGLE = torch.ones(2048, 2048, dtype=torch.bool).triu(1)


def own_mask(mask, sparse_mode):
    """From mode 2 on, the mask must be the compressed one."""
    assert sparse_mode < 2 or torch.equal(mask, TRIANGLE)
    return mask if sparse_mode < 2 else None


def as_tensors(*lists):
    return [each and torch.tensor(each) for each in lists]


def infer(given):
    """Of the arguments that the library does not cover, each must be null or 0."""
    take, mode = given.pop, given["sparseMode"]
    results = fused_infer_attention_score_v2.kernel(
        take("query"), *take("key"), *take("value"), own_mask(take("attenMask"), mode),
        *as_tensors(take("actualSeqLengths"), take("actualSeqLengthsKv")),
        *map(take, ["blockTable", "numHeads", "numKeyValueHeads", "scaleValue", "inputLayout"]),
        *map(take, ["sparseMode", "preTokens", "nextTokens", "blockSize", "softmaxLseFlag"]),
        take("learnableSink", None),
    )  # fmt: skip
    put(results, take("attentionOut"), take("softmaxLse"))
    assert all(each in (None, 0) for each in given.values())


def aclnnFusedInferAttentionScoreV3(
    query, key: c.tensors, value: c.tensors, pseShift, attenMask, actualSeqLengths: c.ints,
    actualSeqLengthsKv: c.ints, deqScale1, quantScale1, deqScale2, quantScale2, quantOffset2,
    antiquantScale, antiquantOffset, blockTable, queryPaddingSize, kvPaddingSize,
    keyAntiquantScale, keyAntiquantOffset, valueAntiquantScale, valueAntiquantOffset,
    keySharedPrefix, valueSharedPrefix, actualSharedPrefixLen: c.ints, queryRope, keyRope,
    keyRopeAntiquantScale, numHeads: c.int64, scaleValue: c.double, preTokens: c.int64,
    nextTokens: c.int64, inputLayout: c.text, numKeyValueHeads: c.int64, sparseMode: c.int64,
    innerPrecise: c.int64, blockSize: c.int64, antiquantMode: c.int64, softmaxLseFlag: c.bool,
    keyAntiquantMode: c.int64, valueAntiquantMode: c.int64, attentionOut, softmaxLse,
):  # fmt: skip
    infer(dict(locals()))


def aclnnFusedInferAttentionScoreV4(
    query, key: c.tensors, value: c.tensors, pseShift, attenMask, actualSeqLengths: c.ints,
    actualSeqLengthsKv: c.ints, deqScale1, quantScale1, deqScale2, quantScale2, quantOffset2,
    antiquantScale, antiquantOffset, blockTable, queryPaddingSize, kvPaddingSize,
    keyAntiquantScale, keyAntiquantOffset, valueAntiquantScale, valueAntiquantOffset,
    keySharedPrefix, valueSharedPrefix, actualSharedPrefixLen: c.ints, queryRope, keyRope,
    keyRopeAntiquantScale, dequantScaleQuery, learnableSink, numHeads: c.int64,
    scaleValue: c.double, preTokens: c.int64, nextTokens: c.int64, inputLayout: c.text,
    numKeyValueHeads: c.int64, sparseMode: c.int64, innerPrecise: c.int64, blockSize: c.int64,
    antiquantMode: c.int64, softmaxLseFlag: c.bool, keyAntiquantMode: c.int64,
    valueAntiquantMode: c.int64, queryQuantMode: c.int64, attentionOut, softmaxLse,
):  # fmt: skip
    infer(dict(locals()))


def train(given):
    take, mode = given.pop, given["sparseMode"]
    results = fusion_attention.kernel(
        *map(take, ["query", "key", "value", "headNum", "inputLayout", "realShift"]),
        own_mask(take("attenMask"), mode), take("scaleValue"),
        *as_tensors(take("actualSeqQLen", None), take("actualSeqKvLen", None)),
        *map(take, ["sparseMode", "preTokens", "nextTokens"]),
    )  # fmt: skip
    put(results, *map(take, ["attentionOutOut", "softmaxMaxOut", "softmaxSumOut"]))
    assert take("keepProb") == 1 and take("softmaxOutLayout", "same_as_input") == "same_as_input"
    assert all(each in (None, 0) for each in given.values())


def aclnnFlashAttentionScore(
    query, key, value, realShift, dropMask, paddingMask, attenMask, prefix: c.ints,
    scaleValue: c.double, keepProb: c.double, preTokens: c.int64, nextTokens: c.int64,
    headNum: c.int64, inputLayout: c.text, innerPrecise: c.int64, sparseMode: c.int64,
    softmaxMaxOut, softmaxSumOut, softmaxOutOut, attentionOutOut,
):  # fmt: skip
    train(dict(locals()))


def aclnnFlashAttentionVarLenScoreV4(
    query, key, value, realShift, dropMask, paddingMask, attenMask, prefix: c.ints,
    actualSeqQLen: c.ints, actualSeqKvLen: c.ints, scaleValue: c.double, keepProb: c.double,
    preTokens: c.int64, nextTokens: c.int64, headNum: c.int64, inputLayout: c.text,
    innerPrecise: c.int64, sparseMode: c.int64, softmaxOutLayout: c.text, softmaxMaxOut,
    softmaxSumOut, softmaxOutOut, attentionOutOut,
):  # fmt: skip
    train(dict(locals()))


def aclnnAttentionUpdate(lse: c.tensors, localOut: c.tensors, updateType: c.int64, out, lseOut):
    assert (lseOut is not None) == updateType
    put(attention_update.kernel(lse, localOut, updateType), out, lseOut)


def aclnnLightningIndexer(
    query, key, weights, actualSeqLengthsQuery, actualSeqLengthsKey, blockTable,
    layoutQuery: c.text, layoutKey: c.text, sparseCount: c.int64, sparseMode: c.int64,
    preTokens: c.int64, nextTokens: c.int64, returnValues: c.bool, sparseIndices, sparseValues,
):  # fmt: skip
    assert preTokens == nextTokens > 2**62 and not returnValues
    tensors = query, key, weights, actualSeqLengthsQuery, actualSeqLengthsKey, blockTable
    options = layoutQuery, layoutKey, sparseCount, sparseMode
    put(lightning_indexer.kernel(*tensors, *options), sparseIndices, sparseValues)
