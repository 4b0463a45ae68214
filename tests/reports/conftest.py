import json
from pathlib import Path

import pytest

HOSTILE = (
    '"\'><script>document.title="ran"</script><img src=x onerror=alert(1)>'
    "]]><!-- &amp; \n\x1b[31m\x00\ufffe\u202e 卡"
)


@pytest.fixture
def hostile_run(opsieve, tmp_path):
    """A run's folder in which every text of a user's or a device's is hostile.

    Returns that text as a reader should see it.
    """
    device = "sim,fault=quant.int4_minus_eight"
    opsieve("check", "anti_quant", "--device", device, "--cases", 500, "--fail-fast")
    record = json.loads((tmp_path / "findings/check.run").read_text())
    old = tmp_path / "findings" / record["findings"][0]["file"]
    document = json.loads(old.read_text())
    old.unlink()
    provenance = {"device": HOSTILE, "device_facts": {HOSTILE: HOSTILE}}
    document["finding"].update(provenance, evidence=HOSTILE, extent=HOSTILE, remarks=[HOSTILE])
    measurement = document["finding"]["measurements"][0]
    measurement["tolerances"][HOSTILE] = "passes"
    measurement["errors"]["output"] = HOSTILE
    name = Path('a"b<i>&\n.json')
    (tmp_path / "findings" / name).write_text(json.dumps(document))
    record["findings"][0]["file"] = str(name)
    record.update(provenance, device_error=HOSTILE)
    record["operators"]["anti_quant"]["coverage"][HOSTILE] = {HOSTILE: 1}
    record["operators"]["anti_quant"]["unsupported_reasons"] = {HOSTILE: 1}
    (tmp_path / "findings/check.run").write_text(json.dumps(record))
    shown = HOSTILE
    for character in "\x1b\x00\ufffe\u202e":
        shown = shown.replace(character, "".join(f"\\x{byte:02x}" for byte in character.encode()))
    return shown
