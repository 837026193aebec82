"""`pteron firmware --ram`."""

import re

from pteron import demo
from support.quantized import QuantizedBuilder
from support.toolchains import need_board

M4 = "mps2-an386"


def wide_in_the_middle():
    b = QuantizedBuilder()
    wide = b.rounded(b.conv(b.given((1, 3, 32, 32)), 32, padding=1))
    return b.pte(b.rounded(b.conv(wide, 4, stride=2, padding=1)))


def test_the_image_fits_beside_the_applications_own_variables(firmware, tmp_path):
    need_board(M4)
    (tmp_path / "main.c").write_text("""
        #include "model.h"
        static _Alignas(PT_ALIGNMENT) uint8_t memory[MODEL_FORWARD_MEMORY_BYTES];
        static pt_method method;
        static volatile uint8_t samples[8000];
        int main(void) {
            return samples[0] || pt_load(&method, &model_forward, memory, sizeof memory) || pt_run(&method);
        }
    """)
    options = "--int8-io", "--board", M4, "--main", tmp_path / "main.c", "--run"
    report = firmware(wide_in_the_middle(), "--ram", 24_000, *options)
    assert report["memory"]["forward"]["total"] + 8000 < report["ram_bytes"] <= 24_000


def test_the_least_budget_counts_extra_scratch(firmware):
    def least(*options):
        refusal = firmware(wide_in_the_middle(), "--int8-io", "--ram", 500, *options, refused=True)
        return int(
            re.search(r"not fit in 500 bytes of RAM: the least that fits is ([\d,]+)", refusal)[1].replace(",", "")
        )

    needed = least("--scratch", 1024)
    assert needed == least() + 1024
    assert (
        firmware(wide_in_the_middle(), "--int8-io", "--scratch", 1024, "--ram", needed)["memory"]["forward"]["total"]
        < needed
    )


def test_a_program_that_stays_as_it_is_must_fit_too(firmware):
    assert firmware(demo.CLASSIFIER, "--no-optimize", "--ram", 10**6)["memory"]
    assert "does not fit in 2,000 bytes" in firmware(demo.CLASSIFIER, "--no-optimize", "--ram", 2000, refused=True)


def test_training_counts_what_its_methods_share(firmware):
    refusal = firmware(demo.TRAINING, "--predict", "--ram", 2000, refused=True)
    least = int(re.search(r"the least that fits is ([\d,]+)", refusal)[1].replace(",", ""))
    assert least > firmware(demo.TRAINING, "--predict", "--ram", least)["memory"]["forward"]["total"] + 30_000
