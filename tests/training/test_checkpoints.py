"""Checkpoints, on a NOR flash whose power fails, and weights in files."""

import itertools
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import pteron
from pteron import SGD, Adam, formats
from pteron.native import ffi, lib
from support.backward import Network

STORED = Path(__file__).with_name("version1")


def network(seed=0):
    """It has running statistics and random state."""
    net = Network(seed)
    hidden = net.dropout(net.batch_norm(net.linear(net.input((4, 6)), 5)))
    return net.finish(net.cross_entropy(net.linear(hidden, 3)))


def trainer_for(program=None, optimizer=None, accumulate=2, **options):
    return pteron.Trainer(pteron.load(program or network(), **options), optimizer or Adam(0.05), accumulate=accumulate)


def train(trainer, steps):
    for _ in range(steps):
        rng = np.random.default_rng(trainer.steps)
        trainer.step(rng.standard_normal((4, 6), np.float32), rng.integers(0, 3, 4))
    return trainer


class Flash:
    """Programming only clears bits, and only in an erased page. The operation number `cut` is torn, and is the last."""

    def __init__(self, page=64, sector=256, size=4096):
        self.bytes, self.page = np.full(size, 0xFF, np.uint8), ffi.new("char[]", page)
        self.operations, self.cut, self.tear, self.misused = 0, -1, None, False
        self.callbacks = {
            "read": ffi.callback("bool(void *, size_t, void *, size_t)", self.read),
            "program": ffi.callback("bool(void *, size_t, const void *, size_t)", self.program),
            "erase": ffi.callback("bool(void *, size_t, size_t)", self.erase),
        }
        geometry = {"size": size, "sector_size": sector, "page_size": page, "page": self.page}
        self.c = ffi.new("pt_flash *", self.callbacks | geometry)

    def read(self, _, offset, data, size):
        ffi.memmove(data, self.bytes[offset : offset + size], size)
        return True

    def program(self, _, offset, data, size):
        self.misused |= bool(offset % self.c.page_size) or (self.bytes[offset : offset + size] != 0xFF).any()
        return self.change(offset, np.frombuffer(ffi.buffer(data, size), np.uint8))

    def erase(self, _, offset, size):
        self.misused |= bool(offset % self.c.sector_size)
        return self.change(offset, np.full(size, 0xFF, np.uint8))

    def change(self, offset, new):
        old = self.bytes[offset : offset + new.size]
        is_cut, self.operations = self.operations == self.cut, self.operations + (self.operations != self.cut)
        old ^= (old ^ new) & (self.tear(new.size) if is_cut else 0xFF)
        return not is_cut

    def save(self, trainer):
        trainer._method.check(lib.pt_checkpoint_save(trainer._trainer, self.c))

    def load(self, trainer):
        trainer._method.check(lib.pt_checkpoint_load(trainer._trainer, self.c))
        return trainer


# The bits that a torn operation gets to.
TEARS = {
    "none": lambda size: np.zeros(size, np.uint8),
    "the first half": lambda size: np.uint8(0xFF) * (np.arange(size) < size // 2),
    "the second half": lambda size: np.uint8(0xFF) * (np.arange(size) >= size // 2),
    "random ones": lambda size: np.random.default_rng(0).integers(0, 256, size, np.uint8),
    "all": lambda size: np.full(size, 0xFF, np.uint8),
}


@pytest.mark.parametrize("earlier_saves", [1, 2, 3])
@pytest.mark.parametrize("tear", TEARS)
def test_a_power_cut_at_any_operation_leaves_the_old_checkpoint_or_the_new(tear, earlier_saves):
    flash, trainer, rebooted = Flash(), trainer_for(), trainer_for()
    for _ in range(earlier_saves):
        flash.save(train(trainer, 1))
    old, before, new = trainer._checkpoint(), flash.bytes.copy(), train(trainer, 1)._checkpoint()
    for cut in itertools.count():
        flash.bytes[:], flash.operations, flash.cut, flash.tear = before, 0, cut, TEARS[tear]
        status = lib.pt_checkpoint_save(trainer._trainer, flash.c)
        assert flash.load(train(rebooted, 1))._checkpoint() in ([new] if status == lib.PT_OK else [old, new])
        if status == lib.PT_OK:
            break
        flash.cut = -1
        flash.save(trainer)
        assert flash.load(rebooted)._checkpoint() == new
    assert cut > 20
    assert not flash.misused


def test_a_cut_in_the_first_save_leaves_none_and_the_trainer_as_it_was():
    flash, fresh = Flash(), trainer_for()
    flash.cut, flash.tear = 9, TEARS["random ones"]
    with pytest.raises(pteron.Error, match="could not write"):
        flash.save(train(trainer_for(), 1))
    with pytest.raises(pteron.Error, match="no whole checkpoint"):
        flash.load(fresh)
    assert fresh._checkpoint() == trainer_for()._checkpoint()


def test_a_worn_flash_is_noticed():
    flash = Flash()
    flash.change = lambda offset, new: True
    with pytest.raises(pteron.Error, match="could not write"):
        flash.save(trainer_for())


@pytest.mark.parametrize(("page", "sector"), [(1, 32), (4, 2048), (24, 96), (512, 512)])
def test_any_geometry(page, sector):
    flash, trainer = Flash(page, sector, size=12288), train(trainer_for(), 3)
    flash.save(trainer)
    assert flash.load(trainer_for())._checkpoint() == trainer._checkpoint()
    assert not flash.misused


@pytest.mark.parametrize(("size", "message"), [(1024, "bytes in each half of the flash, but has 512"), (4352, "even")])
def test_a_flash_that_will_not_do(size, message):
    with pytest.raises(pteron.Error, match=message):
        Flash(size=size).save(trainer_for())


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("optimizer", [SGD(0.1), SGD(0.1, 0.9), Adam(0.1)], ids=repr)
def test_a_resumed_run_equals_an_unbroken_one(optimizer, optimize, tmp_path):
    unbroken, resumed = (trainer_for(optimizer=optimizer, optimize=optimize) for _ in range(2))
    train(unbroken, 5).save_checkpoint(tmp_path / "checkpoint")
    resumed.load_checkpoint(tmp_path / "checkpoint")
    assert resumed.steps == 5
    assert train(resumed, 4)._checkpoint() == train(unbroken, 4)._checkpoint()


def test_a_checkpoint_does_not_depend_on_how_the_program_was_optimized():
    trainer, other = train(trainer_for(), 3), trainer_for(pteron.optimize(network(), target="scalar"), optimize=False)
    other.load_checkpoint(trainer._checkpoint())
    np.testing.assert_equal(other.parameters(), trainer.parameters())


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"program": network(seed=1)}, "another model"),
        ({"train": "2.*"}, "other parameters"),
        ({"optimizer": SGD(0.1, 0.9)}, "another optimizer"),
        ({"accumulate": 3}, "another optimizer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_checkpoint_of_something_else_is_refused(other, message):
    with pytest.raises(pteron.Error, match=message):
        trainer_for(**other).load_checkpoint(trainer_for()._checkpoint())


def test_damage_and_newer_versions_are_refused():
    trainer = trainer_for()
    whole = trainer._checkpoint()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]:
            with pytest.raises(pteron.Error, match="no whole checkpoint"):
                trainer.load_checkpoint(damaged)
    newer = whole[:4] + b"\2" + whole[5:-4]
    with pytest.raises(pteron.Error, match="version 2"):
        trainer.load_checkpoint(newer + zlib.crc32(newer).to_bytes(4, "little"))


def test_files_of_version_1_still_open():
    """Never make these files again: they stand for what users have stored."""
    trainer, from_weights = (trainer_for(STORED.with_suffix(".pte")) for _ in range(2))
    trainer.load_checkpoint(STORED.with_suffix(".checkpoint"))
    from_weights.load_weights(STORED.with_suffix(".ptd"))
    assert trainer.steps == 5
    np.testing.assert_equal(trainer.parameters(), from_weights.parameters())


@pytest.mark.parametrize("name", ["weights.ptd", "weights.safetensors"])
def test_weights_go_both_ways_with_the_frozen_ones(name, tmp_path):
    trainer, whole, path = train(trainer_for(train="2.*"), 4), trainer_for(), tmp_path / name
    expected = whole.parameters() | trainer.parameters()
    trainer.save_weights(path)
    np.testing.assert_equal(formats.read_data(path.read_bytes()) if name.endswith("ptd") else load_file(path), expected)
    train(whole, 2).load_weights(path)
    np.testing.assert_equal(whole.parameters(), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"2.bias": None}, "lacks '2.bias'"),
        ({"2.bias": np.zeros(4, np.float32)}, r"is float32\[4\] in .* must be float32\[3\]"),
        ({"0.bias": np.zeros(5, np.float32)}, "'0.bias' is frozen"),
    ],
)
def test_weights_that_do_not_fit_change_nothing(change, message, tmp_path):
    trainer, path = train(trainer_for(train="2.*"), 2), tmp_path / "weights.safetensors"
    before = trainer.parameters()
    save_file({name: x for name, x in (trainer_for().parameters() | change).items() if x is not None}, path)
    with pytest.raises(pteron.Error, match=message):
        trainer.load_weights(path)
    np.testing.assert_equal(trainer.parameters(), before)
