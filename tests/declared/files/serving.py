"""Operators of a model server. Each kernel asserts its declaration, and BUG=1 plants its fault."""

import os

import torch

import opsieve

BUG = os.environ.get("BUG") == "1"
SMALL = (-4, 4)

store = opsieve.Operator("store")
store.input("cache", "[NB, BS]", "f32", values=SMALL)
store.input("keys", "[T]", like="cache", values=SMALL)
store.indices("slots", "[T]", "int32", below="NB*BS", distinct=True, none=True)
store.output("cache", in_place=True)


@store.golden
def stored(cache, keys, slots):
    flat = cache.flatten().clone()
    flat[slots[slots >= 0].long()] = keys[slots >= 0]
    return flat.view(cache.shape)


@store.kernel
def store_kernel(cache, keys, slots):
    used = slots[slots >= 0].tolist()
    assert len(set(used)) == len(used) and slots.min() >= -1 and slots.max() < cache.numel()
    kept = slots >= (-1 if BUG else 0)
    width = cache.shape[1]
    cache[slots[kept] // width, slots[kept] % width] = keys[kept]


route = opsieve.Operator("route")
route.input("x", "[T, E]", "f32", values=SMALL)
route.indices("order", "[T]", below="T", distinct=True)
route.indices("experts", "[T, K]", "int32", below="E", distinct="row")
route.indices("at", "[P, 2]", below=["T", "E"], distinct=True)
route.output("y", "[T, K]", like="x")
route.output("picked", "[P]", like="x")
route.golden(lambda x, order, experts, at: (x[order].gather(1, experts.long()), x[tuple(at.T)]))


@route.kernel
def route_kernel(x, order, experts, at):
    assert sorted(order.tolist()) == list(range(len(x)))
    assert (experts.sort().values.diff() > 0).all() and len(at.unique(dim=0)) == len(at)
    assert at.min() >= 0 and experts.min() >= 0
    # The inverse of a permutation is itself, unless it has a cycle of three or more.
    rows = x.index_select(0, order.argsort() if BUG else order)
    return rows.take_along_dim(experts.long(), 1), x[at[:, 0], at[:, 1]]


paged = opsieve.Operator("paged")
paged.input("cache", "[NB, BS]", "f32", values=SMALL)
paged.counts("new", "[B]", cumulative=True)
paged.counts("lens", "[B]")
paged.block_table("table", "[B, MB]", below="NB", lengths="lens", block="BS", none=True)
paged.output("last", "[sum(new)]", like="cache")
paged.require("1 <= new <= lens", "BS in (16, 128)", "B <= 8")


@paged.golden
def last_tokens(cache, new, lens, table):
    counts = new.diff(prepend=new.new_zeros(1)).tolist()
    rows = cache[table.long()].flatten(1)
    return torch.cat([row[end - n : end] for row, n, end in zip(rows, counts, lens.tolist())])


@paged.kernel
def paged_kernel(cache, new, lens, table):
    size = cache.shape[1]
    is_used = torch.arange(table.shape[1]) * size < lens[:, None]
    assert (lens <= table.shape[1] * size).all() and (table[~is_used] == -1).all()
    assert table[is_used].min() >= 0 and len(table[is_used].unique()) == is_used.sum()
    parts = []
    for row, count, end in zip(table, new.diff(prepend=new.new_zeros(1)), lens):
        assert 1 <= count <= end
        at = torch.arange(end - count, end)
        # As if a sequence's blocks followed each other.
        blocks = (row[0] + at // size) % len(cache) if BUG else row[at // size]
        parts.append(cache[blocks, at % size])
    return torch.cat(parts)


padded = opsieve.Operator("padded")
padded.input("x", "[B, S]", "f32", values=SMALL)
padded.attribute("packed", False, True)
padded.counts("lens", "[B]", cumulative="packed")
padded.output("last", "[B]", like="x")
padded.require("1 <= lens <= S")


@padded.golden
def last_of_each(x, packed, lens):
    lens = lens.diff(prepend=lens.new_zeros(1)) if packed else lens
    return x.gather(1, lens[:, None] - 1)[:, 0]


@padded.kernel
def padded_kernel(x, packed, lens):
    lens = lens - torch.cat([lens.new_zeros(1), lens[:-1]]) if packed else lens
    assert lens.min() >= 1 and lens.max() <= x.shape[1]
    # A row with no padding, of more than one tile, loses its last token.
    lost = (lens == x.shape[1]) & (lens > 8) & BUG
    return x[torch.arange(len(x)), lens - 1 - lost.long()]


masked = opsieve.Operator("masked")
masked.input("x", "[S, L]", "f32", values=SMALL)
masked.attribute("left", 2, 40)
masked.mask("window", "[S, L]", before="left", causal=True, from_end=True, optional=True)
masked.mask("hidden", "[S, L]", "uint8")
masked.output("top", "[S]", like="x")
masked.golden(lambda x, left, window, hidden: x.masked_fill(hidden != 0, -9).amax(-1))


@masked.kernel
def masked_kernel(x, left, window, hidden):
    rows, width = x.shape
    shown = torch.ones(x.shape, dtype=torch.bool).tril(width - rows).triu(width - rows - left)
    assert window is None or torch.equal(window, ~shown)
    assert hidden.max() <= 1 and not hidden.all(-1).any()
    top = torch.where(hidden == 0, x, -9).amax(-1)
    # A first tile that is hidden whole is taken for the end of the row.
    return top.masked_fill((hidden[:, :16] != 0).all(-1), -9) if BUG else top


pool = opsieve.Operator("pool")
pool.attribute("size", [1, 1], [2, 3], [3, 2])
pool.attribute("order", None, [1, 0])
pool.input("x", "[H*size[0], W*size[1]]", "f32", values=SMALL)
pool.output("y", {"order == [1, 0]": "[W, H]", "True": "[H, W]"}, like="x")


@pool.golden
def pooled(size, order, x):
    tiles = x.unflatten(1, (-1, size[1])).unflatten(0, (-1, size[0]))
    return tiles.amax((1, 3)).permute(order or [0, 1])


@pool.kernel
def pool_kernel(size, order, x):
    assert type(size) is list
    y = torch.nn.functional.max_pool2d(x[None], [2, 2] if BUG and size[0] > 2 else size, size)[0]
    return y.T if order else y


grouped = opsieve.Operator("grouped")
grouped.counts("groups", "[E]")
grouped.input("x", "[sum(groups), K]", "f32", values=SMALL, as_list="groups")
grouped.input("w", "[E, K, N]", like="x", values=SMALL, as_list=True, nz=True)
grouped.output("y", "[sum(groups), N]", like="x", as_list="groups")
grouped.require("E <= 8", "K <= 64", "N <= 64")
grouped.golden(lambda groups, x, w: [rows @ weight for rows, weight in zip(x, w)])


@grouped.kernel
def grouped_kernel(groups, x, w):
    assert [len(rows) for rows in x] == groups.tolist() and len(w) == len(x)
    # After a group with no rows, the weights are one behind.
    behind = (groups == 0).cumsum(0) if BUG else 0 * groups
    weights = [opsieve.from_nz(opsieve.to_nz(each), *each.shape) for each in w]
    return [torch.mm(rows, weights[max(i - behind[i], 0)]) for i, rows in enumerate(x)]


narrow = opsieve.Operator("narrow")
narrow.input("w", "[T, N/2]", [opsieve.int4x2, opsieve.e2m1x2, opsieve.e1m2x2])
narrow.input("scale", "[T, 1]", opsieve.e8m0, values=(2**-6, 2**6))
narrow.input("x", "[T, N]", opsieve.hifloat8, values=(-256, 256))
narrow.attribute("kind", opsieve.int4x2, opsieve.e2m1x2, opsieve.e1m2x2)
narrow.output("y", "[T, N]", opsieve.hifloat8)
narrow.output("packed", "[T, N/2]", "kind")
narrow.output("twice", like="scale")
narrow.require("kind == w.dtype")


@narrow.golden
def narrowed(w, scale, x, kind):
    return opsieve.unpack(w, kind) * scale, opsieve.pack(x, kind), 2 * scale


@narrow.kernel
def narrow_kernel(w, scale, x, kind):
    assert {w.dtype, scale.dtype, x.dtype} == {torch.uint8} and kind in (285, 296, 297)
    y = opsieve.unpack(w, kind) * torch.exp2(scale - 127.0)
    # The two halves of a byte change places.
    y = y.unflatten(1, (-1, 2)).flip(2).flatten(1) if BUG else y
    packed = opsieve.pack(opsieve.unpack(x, opsieve.hifloat8), kind)
    return opsieve.pack(y, opsieve.hifloat8), packed, scale + 1
