"""Faults in `mhc_pre`, as edits of its kernel in `sim`."""

from bench.unseen.cases import mhc
from bench.unseen.faults import SimFault, tensor

FAULTS = [
    SimFault(
        "mhc.uncounted_outputs",
        "buffer size",
        "fc1ce9ea1",
        "n = 8, three alphas, the optional outputs, and 29 tokens or more",
        [mhc(32, 8, 32, out_flag=1)],
        # The second buffers fit, but tiling has not counted those of the optional outputs.
        {
            "std::min(kTileTokens, t_.tokens))) {}": """std::min(kTileTokens, t_.tokens))) {
              if (!FAULT) return;
              const int64_t rows = std::min(kTileTokens, t_.tokens);
              core.reserve(4 * slice_ * (rows + t_.mixes));
              if (t_.has_extras) core.reserve(8 * rows * pitch_of(t_.record()));
            }"""
        },
    ),
    SimFault(
        "mhc.tail_gap",
        "tile and tail",
        "73c64bf49",
        "n * D is above 256 and no multiple of it: phi's tail is copied with a full tile's gap",
        [mhc(1, 4, 80)],
        {"t_.mixes, t_.depth()});": "t_.mixes, t_.depth() - (FAULT ? slice_ - width : 0)});"},
    ),
    SimFault(
        "mhc.accepts_long_bias",
        "validation",
        "5f27b7eab",
        "a bias that is too long is accepted",
        [mhc(1, 4, 16, bias=tensor("f32", 25))],
        {
            "input(a.bias, {t.mixes},": """input(a.bias,
              FAULT && plan.view(a.bias).count() > t.mixes ? plan.view(a.bias).shape
                                                           : Dims{t.mixes},"""
        },
    ),
    SimFault(
        "mhc.whole_tile_read",
        "out of bounds",
        "5ff90c195",
        "a short last tile of tokens is read whole, and that reaches past all the tensors",
        [
            mhc(
                33,
                4,
                1024,
                alpha=tensor("f32", 2),
                phi=tensor("f32", 8, 4096),
                bias=tensor("f32", 8),
            )
        ],
        {"width, rows, t_.depth()}": "width, FAULT && token > 0 ? kTileTokens : rows, t_.depth()}"},
    ),
    SimFault(
        "mhc.missing_barrier",
        "synchronisation",
        "850838e1c",
        "one call in 20, when n * D is split over cores: the last part is not waited for",
        [mhc(1, 4, 128)] * 300,
        {
            "for (int64_t part = 1; part < t_.parts(); ++part) {": """
              const bool is_early = FAULT && token == 0 && t_.parts() > 1 && one_in(20);
              for (int64_t part = 1; part < t_.parts() - is_early; ++part) {"""
        },
    ),
]
