"""The page of `inspect --html`, as a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from pteron import demo, formats
from pteron.ir.graph import Model
from support.programs import Builder

# Added to the page, to put what the browser made of it into the title.
PROBE = """<script>
const all = (query, root = document) => [...root.querySelectorAll(query)];
const box = element => element.getBoundingClientRect().toJSON();
document.title = JSON.stringify({
    text: document.body.innerText,
    foreign: all("script, img, link, iframe, [src], [href]").length - 1,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    plans: all(".plan").map(plan => ({
        box: box(plan), blocks: all("rect", plan).map(box), peak: plan.querySelector(".peak").textContent,
    })),
    rows: all(".graph").map(graph => all("circle", graph).length),
});
</script>"""


@pytest.fixture
def shown(cli, tmp_path):
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")

    def show(model):
        page = tmp_path / "page.html"
        cli("inspect", model, "--html", page)
        page.write_text(page.read_text().replace("</body>", f"{PROBE}</body>"))
        flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        flags += ["--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
        dom = subprocess.run([chromium, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True).stdout
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    return show


def test_the_page_pictures_both_plans_and_names_the_boards(cli, shown):
    page, facts = shown(demo.TRAINING), cli("inspect", demo.TRAINING, "--json")["methods"]["forward"]
    assert (page["foreign"], page["overflow"], page["rows"][0]) == (0, 0, facts["instructions"])
    before, after = (int(re.search(r"[\d,]+", plan["peak"])[0].replace(",", "")) for plan in page["plans"])
    assert after < before <= facts["planned_bytes"]
    for plan in page["plans"]:
        assert len(plan["blocks"]) > 10
        for block in plan["blocks"]:
            assert plan["box"]["left"] <= block["left"] < block["right"] <= plan["box"]["right"] + 1
            assert plan["box"]["top"] <= block["top"] < block["bottom"] <= plan["box"]["bottom"]
    assert re.search(r"microbit\s+too little RAM\s.*mps2-an386\s+fits", page["text"], re.DOTALL)


def test_names_stay_text_and_a_program_that_cannot_run_says_why(shown, tmp_path):
    b, name = Builder(), "</h2></svg><img src=x>é"
    method = b.model(b.neg(b.input((3,)))).methods["forward"]
    method.name, method.nodes[0].op = name, "<script>::op.out"
    (tmp_path / "model.pte").write_bytes(formats.write(Model({name: method})))
    page = shown(tmp_path / "model.pte")
    assert page["foreign"] == 0
    assert name in page["text"]
    assert re.search("It cannot run.*<script>::op.out", page["text"])
