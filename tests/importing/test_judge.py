"""`opsieve judge`, and the tensor files that it shares with `import`. PyTorch gives the answers."""

import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest
import torch

X = torch.arange(-24, 24, dtype=torch.int8).reshape(3, 16)
SCALE = torch.linspace(0.3, 2.9, 16)
Y = (X * SCALE).bfloat16()


def bits(tensor):
    return tensor.view(torch.uint16).numpy() if tensor.dtype == torch.bfloat16 else tensor.numpy()


def one_step_off(tensor, index):
    changed = tensor.clone()
    changed.view(torch.int16)[index] += 1
    return changed


@pytest.fixture
def folder(tmp_path):
    """A call of anti_quant, without its answer."""
    path = tmp_path / "call"
    (path / "inputs").mkdir(parents=True)
    (path / "outputs").mkdir()
    np.save(path / "inputs/x.npy", X.numpy())
    SCALE.numpy().tofile(path / "inputs/scale.bin")
    manifest = {
        "operator": "npu_anti_quant",
        "attributes": {"dst_dtype": "bf16"},
        "inputs": {"x": {"dtype": "int8"}, "scale": {"dtype": "float32", "shape": [16]}},
    }
    (path / "manifest.json").write_text(json.dumps(manifest))
    return path


def write_case(folder, **changes):
    tensors = {
        "x": {"dtype": "int8", "shape": [3, 16], "values": X.tolist()},
        "scale": {"dtype": "f32", "shape": [16], "values": SCALE.tolist(), "layout": {"step": [2]}},
    }
    for name, fields in changes.items():
        tensors[name].update(fields)
    case = {"operator": "anti_quant", "attributes": {"dst_dtype": "bf16"}, "tensors": tensors}
    (folder / "case.json").write_text(json.dumps({"opsieve_case": 1, **case}))


SAVERS = {
    "bits.npy": lambda file, y: np.save(file, bits(y)),
    "signed.npy": lambda file, y: np.save(file, y.view(torch.int16).numpy()),
    "widened.npy": lambda file, y: np.save(file, y.float().numpy()),
    "flat.npy": lambda file, y: np.save(file, bits(y).ravel()),
    "fortran.npy": lambda file, y: np.save(file, np.asfortranarray(bits(y))),
    "big-endian.npy": lambda file, y: np.save(file, y.float().numpy().astype(">f4")),
    "raw.bin": lambda file, y: bits(y).tofile(file),
    "plain.pt": lambda file, y: torch.save(y, file),
    "view.pt": lambda file, y: torch.save(torch.cat([y, y]).T.contiguous().T[3:], file),
    "legacy.pt": lambda file, y: torch.save(y, file, _use_new_zipfile_serialization=False),
}


@pytest.mark.parametrize("form", SAVERS)
def test_a_right_answer_passes_and_one_step_off_fails(opsieve, folder, form):
    file = folder / "outputs" / ("y." + form.split(".")[1])
    SAVERS[form](file, Y)
    run = opsieve("judge", folder, "--target", "950")
    assert (run.status, run.report["cases"]) == (0, 1), run.err
    SAVERS[form](file, one_step_off(Y, (2, 5)))
    run = opsieve("judge", folder, "--target", "950")
    [finding] = run.report["findings"]
    assert run.status == 1 and "y[2, 5]" in finding["evidence"] and "1 of 48" in finding["evidence"]


def test_it_says_which_checks_a_dump_cannot_support(opsieve, folder, tmp_path):
    # All ones are the poison of a real device, which only a second call could tell.
    np.save(folder / "outputs/y.npy", np.full((3, 16), 0xFFFF, np.uint16))
    run = opsieve("judge", folder, "--junit", "junit.xml", "--html", "page.html")
    assert run.report["findings"][0]["check"] == "value"
    assert {"unwritten", "overrun", "nondeterministic"} < set(run.report["unsupported_checks"])
    assert "not checked on this device: unwritten, overrun" in run.out
    assert "--device" not in run.out and "<failure" in (tmp_path / "junit.xml").read_text()


def test_it_takes_the_settings_of_the_project(opsieve, folder, tmp_path):
    np.save(folder / "outputs/y.npy", bits(Y))
    (tmp_path / "opsieve.toml").write_text('target = "a2"\ndevice = "aclnn"\ntime = 60\n')
    run = opsieve("judge", folder)
    assert (run.status, run.report["target"], run.report["device"]) == (0, "a2", "dump")


def test_input_files_come_before_the_values_of_a_case(opsieve, folder):
    (folder / "manifest.json").write_text('{"whatever": "an export says"}')
    np.save(folder / "outputs/y.npy", bits(Y))
    write_case(folder, x={"values": {"recipe": "bits"}})
    assert opsieve("judge", folder / "case.json").status == 0
    shutil.rmtree(folder / "inputs")
    assert opsieve("judge", folder).status == 1


@pytest.mark.parametrize("form", ["npy", "bin"])
def test_an_export_is_held_to_its_own_target(opsieve, folder, tmp_path, form):
    # 257 lies halfway between two values of bf16, and a chip rounds it to the even one.
    write_case(folder, x={"values": [1] * 48}, scale={"values": [257] * 16})
    words = ["export", folder / "case.json", "--format", form, "--target", "950", "--out", "t"]
    assert opsieve(*words).status == 0
    (tmp_path / "t/outputs").mkdir(exist_ok=True)
    save = SAVERS["bits.npy" if form == "npy" else "raw.bin"]
    for value, own, generic in ((256, 0, 0), (258, 1, 0), (260, 1, 1)):
        save(tmp_path / f"t/outputs/y.{form}", torch.full((3, 16), value, dtype=torch.bfloat16))
        assert opsieve("judge", "t").status == own
        assert opsieve("judge", "t", "--target", "generic").status == generic


def test_a_pass_does_not_clear_a_finding_that_a_dump_cannot_show(opsieve, folder):
    write_case(folder)
    case = json.loads((folder / "case.json").read_text())
    case["finding"] = {"check": "overrun", "conditions": []}
    (folder / "case.json").write_text(json.dumps(case))
    np.save(folder / "outputs/y.npy", bits(Y))
    assert "its finding is of the check overrun" in opsieve("judge", folder).out


def test_an_answer_to_a_case_with_no_meaning_is_a_finding(opsieve, folder):
    shutil.rmtree(folder / "inputs")
    write_case(folder, scale={"shape": [5], "values": [1] * 5})
    np.save(folder / "outputs/y.npy", bits(Y))
    assert opsieve("judge", folder).report["findings"][0]["check"] == "accepted-invalid"


class Touch:
    def __reduce__(self):
        return open, ("touched", "w")


MISTAKES = {
    "holds no answer: save y there": ("notes.txt", lambda file: file.touch()),
    "none of this call's outputs, which are y": ("out.npy", lambda file: np.save(file, bits(Y))),
    "holds float16, but the tensor is bf16": ("y.npy", lambda f: np.save(f, Y.half().numpy())),
    "which has no value": ("y.npy", lambda file: np.save(file, (X * SCALE).numpy())),
    "has the shape [16, 3]": ("y.npy", lambda file: np.save(file, bits(Y).T)),
    "has 64 bytes, but bf16[3, 16] takes 96": ("y.bin", lambda file: bits(Y[:2]).tofile(file)),
    "is cut short": ("y.npy", lambda f: (np.save(f, bits(Y)), f.write_bytes(f.read_bytes()[:-1]))),
    "no type of a tensor": ("y.npy", lambda file: np.save(file, np.array([Touch()]))),
    "nothing in a file is run": ("y.pt", lambda file: torch.save(Touch(), file)),
    "its pickle asks for": ("y.pt", lambda file: file.write_bytes(pickle.dumps(Touch()))),
    "save each tensor in a file": ("y.pt", lambda file: torch.save({"y": Y}, file)),
    "holds more than one tensor": ("y.pt", lambda file: torch.save([*Y.flatten()], file)),
    "is cut short or damaged": ("y.pt", lambda file: file.write_bytes(b"\x80\x02K\x01)R.")),
    "torch.save did not write": ("y.pt", lambda file: zipfile.ZipFile(file, "w").close()),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_in_saving_is_no_finding(opsieve, folder, tmp_path, message):
    name, save = MISTAKES[message]
    save(folder / "outputs" / name)
    run = opsieve("judge", folder)
    assert run.status == 2 and message in run.err and "call/outputs" in run.err
    assert not (tmp_path / "touched").exists() and not (tmp_path / "findings").exists()


class Probe:
    """Writes a dump as msprobe's tensor task does."""

    def __init__(self, folder):
        self.folder, self.data = folder, {}
        (folder / "dump_tensor_data").mkdir(parents=True)

    def describe(self, value, name):
        if value is None:
            return None
        if not isinstance(value, torch.Tensor):
            plain = str(value) if isinstance(value, torch.dtype) else value
            return {"type": type(value).__name__, "value": plain}
        torch.save(value.detach().contiguous(), self.folder / "dump_tensor_data" / f"{name}.pt")
        ends = {"Max": value.max().item(), "Min": value.min().item()}
        return {"dtype": str(value.dtype), "shape": value.shape, **ends, "data_name": f"{name}.pt"}

    def add(self, key, arguments, outputs, **keywords):
        def listed(values, side):
            return [self.describe(each, f"{key}.{side}.{n}") for n, each in enumerate(values)]

        self.data[key] = {
            "input_args" if key.endswith("forward") else "input": listed(arguments, "input"),
            "input_kwargs": {k: self.describe(v, f"{key}.kwargs.{k}") for k, v in keywords.items()},
            "output": listed(outputs, "output"),
        }
        (self.folder / "dump.json").write_text(json.dumps({"task": "tensor", "data": self.data}))


@pytest.fixture
def probe(tmp_path):
    torch.manual_seed(0)
    return Probe(tmp_path / "dump/step0/rank0")


def results(run):
    return [(each["result"], each["reason"]) for each in run.report["stored_cases"]]


def test_a_real_bug_in_a_dump_is_one_finding_that_a_device_shrinks(opsieve, probe):
    repeats = torch.tensor([40, 1, 23])
    for call, dtype in enumerate((torch.float32, torch.bfloat16, torch.bfloat16)):
        x = torch.randn(3, dtype=dtype, requires_grad=True)
        y = torch.repeat_interleave(x, repeats, dim=0)
        grad = torch.randn_like(y)
        probe.add(f"Torch.repeat_interleave.{call}.forward", [x, repeats], [y], dim=0)
        probe.add(
            f"Torch.repeat_interleave.{call}.backward", [grad], torch.autograd.grad(y, x, grad)
        )
    probe.add("Functional.gelu.0.forward", [x], [x])
    run = opsieve("judge", "dump")
    expected = ["ok", "ok", "ok", "failed", "ok", "failed", "skipped"]
    assert (run.status, [result for result, _ in results(run)]) == (1, expected)
    [finding] = run.report["findings"]
    assert finding["failing_cases"] == 2 and "repeat_interleave.1.backward" in finding["remarks"][0]
    file = "findings/" + finding["file"]
    assert opsieve("replay", file, "--device", "sim").status == 0
    small = opsieve("minimize", file, "--device", "aten:cpu", "--shrink-time", "2")
    assert small.report["findings"][0]["input_elements"] < finding["input_elements"] == 70


def test_what_a_dump_does_not_show_is_not_held_against_the_device(opsieve, probe):
    query, key = torch.randn(2, 1, 2, 1, 64)
    cos, sin = torch.rand(2, 1, 2, 1, 64)

    def turned(v):
        return v * cos + torch.cat([-v[..., 32:], v[..., :32]], -1) * sin

    name, inputs = "NPU.npu_apply_rotary_pos_emb.{}.forward", [query, key, cos, sin]
    probe.add(name.format(0), inputs, [turned(query), None])
    probe.add(name.format(1), [turned(query), turned(key), cos, sin], [turned(query), turned(key)])
    probe.add(name.format(2), inputs, [turned(query).half(), turned(key)])
    run = opsieve("judge", "dump")
    assert run.status == 0
    assert [result for result, _ in results(run)] == ["ok", "skipped", "ok"]
    for (_, reason), words in zip(results(run), ("key is not in", "too late", "as torch.float16")):
        assert words in reason
    probe.add(name.format(3), inputs, [-turned(query), None])
    [finding] = opsieve("judge", "dump").report["findings"]
    assert [each["part"] for each in finding["symptoms"]] == ["query"]
    assert "also_breaks" not in finding


def test_an_operator_file_judges_its_own_calls(opsieve, probe, source):
    x, cos, sin = torch.randn(1, 3, 2, 8), torch.rand(3, 4), torch.rand(3, 4)
    (a, b), c, s = x.chunk(2, -1), cos[:, None], sin[:, None]
    for call, sign in enumerate((1, -1)):
        y = torch.cat([a * c - b * s, b * c + sign * a * s], -1)
        probe.add(f"Custom.my_rope.{call}.forward", [x, cos], [y], sin=sin)
    operator = source / "examples/operators/half_rope.py"
    run = opsieve("judge", "dump", operator, "--as", "my_rope=half_rope")
    assert [result for result, _ in results(run)] == ["ok", "failed"]
    assert run.report["findings"][0]["operator_file"] == str(operator)


def test_a_dump_without_its_tensors_is_not_passed(opsieve, probe, samples):
    run = opsieve("judge", samples / "dump.json")
    assert run.status == 3 and "has statistics only" in run.out
    for call in range(2):
        probe.add(f"NPU.npu_anti_quant.{call}.forward", [X, SCALE], [Y], dst_dtype=torch.bfloat16)
    (probe.folder / "dump_tensor_data/NPU.npu_anti_quant.1.forward.input.1.pt").unlink()
    run = opsieve("judge", "dump")
    assert (run.status, run.report["cases"]) == (2, 1) and "input.1.pt: cannot read" in run.err


def test_import_keeps_the_bits_of_a_dump_and_stores_them_once(imported, probe, tmp_path):
    x = torch.randint(0, 255, (200, 128), dtype=torch.uint8)
    for call in range(2):
        probe.add(f"NPU.npu_anti_quant.{call}.forward", [x, torch.rand(128)], [])
    first, second = (each["tensors"]["x"] for each in imported("dump").cases.values())
    assert first == second and first["dtype"] == "hifloat8"
    assert (np.load(tmp_path / "cases/anti_quant" / first["values"]["file"]) == x.numpy()).all()
    drawn = imported("dump", "--no-tensors").cases
    assert all("recipe" in each["tensors"]["x"]["values"] for each in drawn.values())
    dump = probe.folder / "dump.json"
    dump.write_text(dump.read_text().replace('"data_name": "', '"data_name": "../../'))
    assert ["must be in the folder" in each for each in imported("dump").reasons.values()] == [1, 1]
