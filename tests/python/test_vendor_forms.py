"""Where the vendor's sources have two names or two formulas, both pass, and nothing between."""

import json

import pytest


def tensor(dtype, *shape):
    return {"dtype": dtype, "shape": shape, "values": {"recipe": "uniform", "low": -1, "high": 1}}


@pytest.fixture
def write(tmp_path):
    def run(operator, attributes, **tensors):
        case = {"opsieve_case": 1, "operator": operator, "attributes": attributes}
        (tmp_path / "case.json").write_text(json.dumps({**case, "tensors": tensors}))
        return "case.json"

    return run


@pytest.mark.parametrize("device", ["sim,chip=a2", "sim,chip=950", "python:kernels"])
def test_the_layout_bsh_is_bsnd(opsieve, write, device):
    heads, table = tensor("f16", 2, 3, 4, 64), tensor("f16", 2, 3, 1, 64)
    case = write(
        "apply_rotary_pos_emb", {"layout": "BSH"}, query=heads, key=heads, cos=table, sin=table
    )
    run = opsieve("replay", case, "--device", device)
    assert run.status == 0, run.out + run.err
    assert run.report["operators"]["apply_rotary_pos_emb"]["passed"] == 1


@pytest.fixture
def two_alphas(write):
    return write(
        "mhc_pre",
        {"hc_eps": 0.25, "out_flag": 1},
        x=tensor("bf16", 2, 4, 128),
        phi=tensor("f32", 8, 512),
        alpha=tensor("f32", 2),
        bias=tensor("f32", 8),
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("chip=950", 0),
        ("chip=a2", 0),
        ("variant=mhc.post_without_eps", 0),
        ("fault=mhc.post_eps_doubled", 1),
    ],
)
def test_h_post_may_have_hc_eps_once_or_not_at_all(opsieve, two_alphas, options, status):
    run = opsieve("replay", two_alphas, "--device", f"sim,{options}")
    assert run.status == status, run.out + run.err


def test_h_post_may_not_have_hc_eps_in_some_elements_only(opsieve, two_alphas, tmp_path):
    (tmp_path / "mixed.py").write_text(
        "import kernels\n"
        "def npu_mhc_pre(*tensors, hc_eps, **options):\n"
        "    outputs = kernels.npu_mhc_pre(*tensors, hc_eps=hc_eps, **options)\n"
        "    outputs[1][-1, -1] -= hc_eps\n"
        "    return outputs\n"
    )
    run = opsieve("replay", two_alphas, "--device", "python:mixed.py")
    assert [(each["check"], each["part"]) for each in run.report["findings"]] == [
        ("invariant", "h_post has one form")
    ]


def test_an_imported_call_with_bsh_is_kept(opsieve, tmp_path):
    shapes = "((2,3,4,64),(2,3,4,64),(2,3,1,64),(2,3,1,64))"
    (tmp_path / "calls.csv").write_text(
        "testcase_name,op_name,input_shapes,input_dtypes,attributes\n"
        f"""rope,torch_npu.npu_apply_rotary_pos_emb,"{shapes}",float16,"{{'layout': 'BSH'}}"\n"""
    )
    assert opsieve("import", "calls.csv").status == 0
    run = opsieve("replay", "cases", "--device", "sim")
    assert run.report["operators"]["apply_rotary_pos_emb"]["passed"] == 1, run.out
