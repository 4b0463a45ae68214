"""The functions that write and read the KV cache."""

from library_package import c, put

from opsieve.library.cache import (
    gather_pa_kv_cache,
    interleave_rope,
    kv_rmsnorm_rope_cache,
    scatter_nd_update,
    scatter_pa_kv_cache,
)


def aclnnGatherPaKvCache(
    keyCache, valueCache, blockTables, seqLens, keyRef, valueRef, seqOffset, cacheMode: c.text,
    isSeqLensCumsum: c.bool,
):  # fmt: skip
    assert (cacheMode, isSeqLensCumsum) == ("Norm", False)
    results = gather_pa_kv_cache.kernel(keyCache, valueCache, seqLens, blockTables, seqOffset)
    put(results, keyRef, valueRef)


def aclnnScatterPaKvCache(
    key, keyCacheRef, slotMapping, value, valueCacheRef, compressLens, compressSeqOffset, seqLens,
    cacheMode: c.text, scatterMode: c.text, strides: c.ints, offsets: c.ints,
):  # fmt: skip
    assert (compressLens, compressSeqOffset, seqLens, scatterMode) == (None, None, None, "None")
    # In NZ the shape is that of the storage, which has the rows of a block in groups of 16.
    assert keyCacheRef.dim() == (6 if cacheMode == "PA_NZ" else 4)
    caches = [each.flatten(2, -2) for each in (keyCacheRef, valueCacheRef)]
    scatter_pa_kv_cache.kernel(key, value, *caches, slotMapping, cacheMode)


def aclnnInterleaveRope(x, cos, sin, out):
    put(interleave_rope.kernel(x, cos, sin), out)


def aclnnKvRmsNormRopeCache(
    kv, gamma, cos, sin, index, kCacheRef, ckvCacheRef, kRopeScale, ckvScale, kRopeOffset,
    cKvOffset, epsilon: c.double, cacheMode: c.text, isOutputKv: c.bool, kRopeOut, cKvOut,
):  # fmt: skip
    assert (kRopeScale, ckvScale, kRopeOffset, cKvOffset) == (None, None, None, None)
    tensors = kv, gamma, cos, sin, index, kCacheRef, ckvCacheRef
    put(
        kv_rmsnorm_rope_cache.kernel(*tensors, epsilon, cacheMode, isOutputKv)[2:], kRopeOut, cKvOut
    )


def aclnnScatterNdUpdate(varRef, indices, updates):
    scatter_nd_update.kernel(varRef, indices, updates, indices.shape[-1])
