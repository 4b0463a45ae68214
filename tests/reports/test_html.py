"""The HTML report, as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --allow-file-access-from-files"""

# The report allows no script, so this page looks at it from outside.
OBSERVER = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="WIDTH" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (css, node = page) => [...node.querySelectorAll(css)];
  const rows = table => all("tbody tr", table).map(row => [...row.cells].map(c => c.textContent));
  const box = node => node.getBoundingClientRect();
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    text: page.body.textContent,
    tags: [...new Set(all("*").map(node => node.localName))],
    attributes: [...new Set(all("*").flatMap(node => node.getAttributeNames()))],
    loaded: frames[0].performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    links: all("a").map(link => page.querySelector(link.getAttribute("href"))?.localName),
    coverage: all(".coverage").map(rows),
    findings: all("article").map(article => ({
      title: article.querySelector("h3").textContent,
      facts: rows(article.querySelector(".facts")),
      tolerances: all(".tolerances", article).flatMap(rows),
      figures: all("figure", article).map(figure => {
        const whole = box(figure.querySelector("rect.right"));
        const share = x => Math.round(100 * (x - whole.left) / whole.width) / 100;
        return {
          caption: figure.querySelector("figcaption").textContent,
          ulps: rows(figure.querySelector("table")),
          wrong: all("rect.wrong", figure).map(r => [share(box(r).left), share(box(r).right)]),
          fills: [...new Set(all("rect", figure).map(r => frames[0].getComputedStyle(r).fill))],
        };
      }),
    })),
  });
};
</script>"""


def look(folder, width=1100):
    (folder / "observer.html").write_text(OBSERVER.replace("WIDTH", str(width)))
    # Chromium will not start its sandbox as root.
    flags = QUIET.split() + (["--no-sandbox"] if os.geteuid() == 0 else [])
    page = [f"--user-data-dir={folder}/profile", "--dump-dom", (folder / "observer.html").as_uri()]
    done = subprocess.run([CHROMIUM, *flags, *page], capture_output=True, text=True, timeout=300)
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.S)[1]))


def test_the_map_and_the_error_are_where_and_what_the_case_says(opsieve, tmp_path):
    # The fault adds f16 in f16, so the last two of these four sums lose their ones.
    rows = [[1, 1, 2048, 2048], *[[1, 1, 1, 1]] * 4]
    grad = {"dtype": "f16", "shape": [5, 4], "values": sum(rows, [])}
    tensors = {"grad": grad, "self": {"dtype": "f16", "shape": [1, 4], "values": [0] * 4}}
    case = {"opsieve_case": 1, "operator": "repeat_interleave_backward", "tensors": tensors}
    (tmp_path / "case.json").write_text(json.dumps(case | {"attributes": {"repeats": 5, "dim": 0}}))
    device = "sim,chip=a2,fault=repeat.f16_sums"
    assert opsieve("replay", "case.json", "--device", device, "--html", "report.html").status == 1
    (finding,) = look(tmp_path)["findings"]
    (figure,) = finding["figures"]
    assert "result f16[1, 4], 2 of 4 elements wrong, by up to 2 ULP" in figure["caption"]
    assert figure["ulps"] == [["up to 0.5", "2", "0"], ["up to 2", "0", "2"]]
    assert figure["wrong"] == [[0.5, 1]] and len(figure["fills"]) == 2
    # 2048 for 2052 is off by 0.19% in half of the elements.
    assert dict(finding["tolerances"]) == {
        "assertRtolEqual": "catches it",
        "mixed tolerance": "catches it",
        "MERE/MARE": "lets it pass",
        "isclose": "catches it",
        "double benchmark": "needs a benchmark device",
    }


def test_a_search_shows_each_finding_and_its_coverage_on_a_phone(opsieve, tmp_path):
    device = "sim,fault=quant.empty_x_crash+rope.bf16_truncates"
    search = ["--cases", 400, "--max-bytes", "32K", "--html", "report.html"]
    report = opsieve(
        "check", "anti_quant", "apply_rotary_pos_emb", "--device", device, *search
    ).report
    page = look(tmp_path, width=375)
    assert page["overflow"] == 0 and page["loaded"] == 0
    assert len(report["findings"]) >= 2 and page["links"] == ["article"] * len(report["findings"])
    for shown, finding in zip(page["findings"], report["findings"]):
        assert shown["title"] == f"{finding['operator']} on {device}: {finding['check']}"
        assert {"only when", "vendor tolerances"} <= set(dict(shown["facts"]))
        assert bool(shown["figures"]) == (finding["check"] == "value")
    for table, tally in zip(page["coverage"], report["operators"].values(), strict=True):
        for feature, counts in tally["coverage"].items():
            assert all(f"{value} {n:,}" in dict(table)[feature] for value, n in counts.items())


def test_names_and_messages_stay_text(opsieve, tmp_path, hostile_run):
    assert opsieve("report", "findings", "--html", "report.html").status == 0
    page = look(tmp_path)
    assert page["title"].startswith("opsieve on \"'><script>") and page["loaded"] == 0
    assert not {"script", "img"} & set(page["tags"])
    assert not {"src", "onerror"} & set(page["attributes"])
    (finding,) = page["findings"]
    facts = dict(finding["facts"])
    assert facts["wrong elements"] == facts["note"] == hostile_run
    assert finding["tolerances"][-1][0] == hostile_run and hostile_run in dict(page["coverage"][0])
    assert 'a"b<i>&\n.json' in page["text"]
