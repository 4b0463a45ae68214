"""The functions of the library's operators, each with its arguments in its own order."""

import csv

import pytest

F, Q = "float16", "(2,3,4,8)"
R, N, H = "(1,3,1,8)", "((4,8),(8,))", "((3,4,8),(3,4,4),(3,8),(3,4))"
QUANT = {"sqrt_mode": False, "round_mode": "round", "dst": "int8", "axis": -1, "keepdim": False}
# The operator and attributes that a function's shapes, dtypes and attributes become.
CALLS = [
    ("repeat_interleave", {"dim": 0}, "aclnnRepeatInterleaveInt", "((2,3),)", F, {"repeats": 2}),
    ("repeat_interleave", {"dim": 1}, "repeat_interleave", "((2,3),(3,))", (F, "int32"),
     {"axis": 1}),
    ("swiglu", {"dim": -1}, "swi_glu", "((3,8),)", F, {}),
    ("swiglu_backward", {"dim": 0}, "aclnnSwiGluGrad", "((2,5),(4,5))", F, {"dim": 0}),
    ("rotary_mul", {"rotary_mode": "interleave"}, "rotary_position_embedding", f"({Q},{R},{R})", F,
     {"mode": 1}),
    ("rotary_mul_backward", {"rotary_mode": "half"}, "aclnnRotaryPositionEmbeddingGrad",
     f"({Q},{R},{R},{Q})", F, {"mode": 0}),
    ("rotary_mul_backward", {"rotary_mode": "half"}, "torch_npu.npu_rotary_mul_backward",
     f"({Q},{Q},{R},{R})", "float32", {}),
    ("quantize", {"dst": "uint8", "axis": 1, "div_mode": True}, "aclnnQuantize", N, (F, "float32"),
     {"dtype": 4}),
    ("quantize", {"dst": "int8", "axis": -1, "div_mode": False}, "torch_npu.npu_quantize", N, F,
     {"dtype": "torch.qint8", "div_mode": False}),
    ("quantize", {"dst": "int32", "axis": 1, "div_mode": True}, "aclnnQuantize", N,
     ("bfloat16",), {"dtype": 3}),
    ("ascend_quant", {**QUANT, "sqrt_mode": True}, "ascend_quant_v2", N, "bfloat16",
     {"sqrt_mode": True}),
    ("ascend_quant", {**QUANT, "round_mode": "floor", "dst": "int32", "axis": -2, "keepdim": True},
     "aclnnAscendQuantV3", "((2,3,8),(1,3,1))", F, {"roundMode": "floor", "dstType": 3, "axis": 1}),
    ("ascend_quant", {**QUANT, "dst": "int4x2"}, "aclnnAscendQuant", N, F, {"dstType": 29}),
    ("repeat_interleave_tensor", None, "aclnnRepeatInterleaveTensor", "((5,),)", "int32", {}),
    ("rotary_mul", {"rotary_mode": "half"}, "RotaryMul", f"({Q},(2,1,4,8),(2,1,4,8))", F, {}),
    ("rotary_mul", {"rotary_mode": "half"}, "RotaryMul", "((5,4,8),(5,1,8),(5,1,8))", F, {}),
    ("rms_norm_backward", {"epsilon": 1e-6}, "rms_norm_grad", "((8,),(8,),(1,),(8,))", "float32",
     {}),
    ("dynamic_quant", None, "aclnnDynamicQuantV2", "((9,8),(3,8),(3,))", (F, F, "int32"),
     {"dstType": 2}),
    ("rms_norm", {"epsilon": 1e-5}, "rms_norm", N, F, {"epsilon": 1e-5}),
    ("rms_norm_backward", {"epsilon": 1e-6}, "rms_norm_grad", "((4,8),(4,8),(4,1),(8,))",
     (F, F, "float32", F), {}),
    # The function has no epsilon, but the operator does.
    ("rms_norm_backward", {"epsilon": 1e-5}, "rms_norm_grad", "((4,8),(4,8),(4,),(8,))",
     (F, F, "float32", F), {"epsilon": 1e-5}),
    ("add_rms_norm", {"epsilon": 1e-6}, "aclnnAddRmsNorm", "((4,8),(4,8),(8,))", F, {}),
    ("mhc_post", None, "aclnnMhcPost", H, (F, "float32", F, "float32"), {}),
    ("mhc_sinkhorn", {"eps": 1e-6, "num_iters": 20}, "mhc_sinkhorn", "((3,4,4),)", "float32", {}),
    ("quant_matmul", {"output_dtype": "bf16", "transpose_x2": False, "weight_nz": False},
     "torch_npu.npu_quant_matmul", "((2,8),(8,4),(4,))", ("int8", "int8", "float32"),
     {"output_dtype": "torch.bfloat16"}),
    ("quant_matmul", {"output_dtype": "f16", "transpose_x2": True, "weight_nz": False},
     "aclnnQuantMatmulV5", "((2,8),(4,8),(2,),(4,),None,None,None,None,None,(2,4))",
     ("int8", "int8", "float32", "float32", *[None] * 5, F), {"transposeX2": True}),
    # Each list has one tensor.
    ("grouped_matmul", {"group_list_type": 1, "weight_nz": False}, "aclnnGroupedMatmulV5",
     "(((5,8),),((2,8,4),),None,None,None,None,None,None,(2,))", ((F,), (F,), *[None] * 6, "int64"),
     {"groupListType": 1, "splitItem": 3, "groupListOptional": [2, 3]}),
    ("transpose_batchmatmul", {"perm_x1": [1, 0, 2], "batch_split_factor": 1},
     "aclnnTransposeBatchMatMul", "((3,2,16),(2,16,16))", F,
     {"permX1": [1, 0, 2], "permY": [1, 0, 2]}),
    ("moe_init_routing_v2", {"expert_num": 16, "expert_tokens_num_type": 0, "quant_mode": -1,
                             "active_expert_range": [0, 16], "row_idx_type": 0},
     "aclnnMoeInitRoutingV3", "((3,8),(3,2))", (F, "int32"), {"expertNum": 16}),
    ("moe_token_unpermute", None, "aclnnMoeTokenUnpermute", "((6,8),(6,),(3,2))", (F, "int32", F),
     {}),
]  # fmt: skip
OTHER_MODES = {
    "a list of 2 tensors": ("aclnnGroupedMatmulV5", "(((5,8),),((8,4),(8,4)))", F, {}),
    "takes no perm_y but [1,0,2]": (
        "aclnnTransposeBatchMatMul",
        "((2,3,16),(2,16,16))",
        F,
        {"permY": [0, 1, 2]},
    ),
    "takes no dst_type but int8": ("dynamic_quant", "((4,8),)", F, {"dst_type": 29}),
    "round_mode is hybrid": ("ascend_quant_v2", N, F, {"round_mode": "hybrid"}),
    "takes no rotate but none": ("torch_npu.npu_rotary_mul", f"({Q},{R},{R},(8,8))", F, {}),
}


@pytest.mark.torch
def test_each_becomes_a_case_that_its_kernel_passes(imported, opsieve, tmp_path):
    with open(tmp_path / "t.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["testcase_name", "op_name", "input_shapes", "input_dtypes", "attributes"])
        table.writerows([number, *call[2:]] for number, call in enumerate(CALLS))
        table.writerows([reason, *call] for reason, call in OTHER_MODES.items())
    run = imported("t.csv")
    assert {name: name in reason for name, reason in run.reasons.items()} == dict.fromkeys(
        OTHER_MODES, True
    ), run.out
    made = [(case["operator"], case.get("attributes")) for case in run.cases.values()]
    assert made == [call[:2] for call in CALLS]
    replayed = opsieve("replay", "cases")
    assert (replayed.status, replayed.report["cases"]) == (0, len(CALLS)), replayed.out
