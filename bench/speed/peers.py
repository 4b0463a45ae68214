"""What opsieve is timed against: an f32 golden and assert_close, with no work to spare."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from bench.detection.upstream import call_of

Tensors = dict[str, Tensor]


def apply_rotary_pos_emb(t: Tensors) -> list[Tensor]:
    cos, sin = t["cos"].float(), t["sin"].float()

    def turn(given: Tensor) -> Tensor:
        v = given.float()
        first, second = v.chunk(2, -1)
        return torch.cat([-second, first], -1).mul_(sin).addcmul_(v, cos).to(given.dtype)

    return [turn(t["query"]), turn(t["key"])]


def swiglu_group_quant_backward(t: Tensors, clamp_limit: float) -> list[Tensor]:
    grad = t["grad_y"].float()
    grad_weight = t["y_origin"].float().mul_(grad).sum(-1, keepdim=True)
    grad *= t["weight"]
    raw_a, raw_b = t["x"].float().chunk(2, -1)
    a, b = raw_a.clamp(max=clamp_limit), raw_b.clamp(-clamp_limit, clamp_limit)
    s = a.sigmoid()
    gated = grad.mul_(s)
    da = (1 - s).mul_(a).add_(1).mul_(gated).mul_(b).mul_(raw_a < clamp_limit)
    db = a.mul_(gated).mul_(raw_b.abs() < clamp_limit)
    return [torch.cat([da, db], -1).to(t["x"].dtype), grad_weight]


def anti_quant(t: Tensors, dst_dtype: torch.dtype) -> list[Tensor]:
    return [t["x"].float().add_(t["offset"]).mul_(t["scale"]).to(dst_dtype)]


def repeat_interleave_backward(t: Tensors, dim: int) -> list[Tensor]:
    sources = torch.repeat_interleave(t["repeats"])
    sums = torch.zeros(t["self"].shape).index_add_(dim, sources, t["grad"].float())
    return [sums.to(t["grad"].dtype)]


def mhc_pre(t: Tensors, out_flag: int) -> list[Tensor]:
    x, alpha, bias, n = t["x"].float(), t["alpha"], t["bias"], t["x"].shape[1]
    v = x.flatten(1)
    inv_rms = torch.rsqrt(v.square().mean(-1, keepdim=True) + 1e-6)
    h_mix = F.linear(v * t["gamma"].flatten(), t["phi"])
    pre, post, res = (h_mix * inv_rms).split([n, n, n * n], -1)
    h_pre = torch.sigmoid(pre * alpha[0] + bias[:n]) + 1e-6
    h_post = 2 * torch.sigmoid(post * alpha[1] + bias[n : 2 * n])
    h_in = x.mul_(h_pre[..., None]).sum(1).to(t["x"].dtype)
    outputs = [h_in, h_post, res * alpha[2] + bias[2 * n :], inv_rms, h_mix, h_pre]
    return outputs if out_flag else outputs[:3]


def best_seconds(work: Callable[[], object], times: int) -> float:
    """The first call, which is not counted, warms the allocator."""
    spent = []
    for _ in range(1 + times):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent[1:])


def judging_seconds(file: Path, times: int) -> float:
    call = call_of(json.loads(file.read_text()))
    call.attributes.pop("layout", None)
    golden = partial(globals()[call.operator], call.tensors, **call.attributes)
    answer = golden()
    return best_seconds(lambda: torch.testing.assert_close(answer, golden()), times)


def randn_seconds(dtype: str, times: int) -> float:
    kind = {"bf16": torch.bfloat16, "f32": torch.float32}[dtype]
    return best_seconds(lambda: torch.randn(4096, 4096, dtype=kind), times)


if __name__ == "__main__":
    work, times = sys.argv[1], int(sys.argv[2])
    is_a_case = work.endswith(".json")
    print(judging_seconds(Path(work), times) if is_a_case else randn_seconds(work, times))
