"""Faults in `apply_rotary_pos_emb`, as edits of its kernel in `sim`."""

from bench.unseen.cases import rope
from bench.unseen.faults import SimFault, tensor

FAULTS = [
    SimFault(
        "rope.stride_8_bits",
        "narrow index",
        "8314e34ea",
        "heads that lie 256 blocks apart, which passes the test for an 8-bit stride",
        [rope("f16", "BNSD", 1, 2, 32, 128)],
        {
            "axes.heads.stride};": """
              FAULT && ceil_div(axes.heads.stride * bits_of(data.type) / 8, kBlockBytes) == 256
                  ? 0 : @"""
        },
    ),
    SimFault(
        "rope.cast_pitch",
        "tile and tail",
        "68bdf41de",
        "several 16-bit heads, whose width rounds to other blocks in f32",
        [rope("bf16", "BSND", 1, 1, 2, 24)],
        {
            "row * pitch_of(width_)": """
              (FAULT ? row * round_up(width_, kBlockBytes * 8 / bits_of(data.type)) : @)"""
        },
    ),
    SimFault(
        "rope.extra_core",
        "out of bounds",
        "a08a05a42",
        "more tokens than cores, which leave a core idle: the first idle core works too",
        [rope("f32", "BSND", 1, 73, 1, 64)],
        {
            "plan.launch_each<Kernel>(t.units(), t);": """@
              const int64_t used = ceil_div(t.units(), ceil_div(t.units(), chip().cores));
              if (FAULT && t.units() > chip().cores && used < chip().cores) {
                plan.launch(1, [t](Core& core) { Kernel(t, core).run(t.units()); });
              }"""
        },
    ),
    SimFault(
        "rope.offset_write_back",
        "strides",
        "7b19fba11",
        "a strided key with a storage offset, which the copy back leaves out",
        [
            rope(
                *("f32", "BSND", 1, 2, 2, 8),
                key=tensor("f32", 1, 2, 2, 8, layout={"padding": [0, 0, 0, 8], "offset": 8}),
            )
        ],
        {
            "plan.write_back(key, t.turned[1].data);": """View target = key;
              if (FAULT) target.offset = 0;
              plan.write_back(target, t.turned[1].data);"""
        },
    ),
]
