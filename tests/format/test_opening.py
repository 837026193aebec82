"""Several data files, bundled programs, and files of other kinds."""

import io
import pickle
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import pteron
from pteron import formats
from support.files import X, Y, bundle, split_linear

PROGRAM, BASE, ADAPTER = split_linear()


@pytest.mark.parametrize("options", [{}, {"optimize": False}, {"optimize": False, "kernels": "reference"}])
@pytest.mark.parametrize(
    "data", [[BASE, ADAPTER], (ADAPTER, BASE), [BASE, ADAPTER, BASE]], ids=["list", "tuple", "twice"]
)
def test_weights_may_be_in_several_files(data, options):
    np.testing.assert_array_equal(pteron.load(PROGRAM, data, **options).run(X)[0], Y)


def test_saved_programs_hold_the_weights_of_every_file():
    np.testing.assert_array_equal(pteron.load(pteron.optimize(PROGRAM, [BASE, ADAPTER])).run(X)[0], Y)
    quantized = pteron.quantize(PROGRAM, [X], data=[BASE, ADAPTER]).program
    np.testing.assert_allclose(pteron.load(quantized).run(X)[0], Y, atol=0.3)


@pytest.mark.parametrize(
    "change",
    [lambda x: x + 1, lambda x: x.reshape(1, -1), lambda x: x.view(np.int32), lambda x: x.tobytes()],
    ids=["values", "shape", "dtype", "blob"],
)
def test_two_files_must_not_define_a_name_differently(tmp_path, change):
    other = tmp_path / "other.ptd"
    other.write_bytes(formats.write_data({"bias": change(formats.read_data(ADAPTER)["bias"])}))
    with pytest.raises(pteron.Error, match=r"data file 1 and .*other\.ptd define 'bias' differently"):
        pteron.load(PROGRAM, [BASE, ADAPTER, other])


def test_joined_files_keep_blobs_dim_orders_and_tied_weights():
    weight = np.arange(6000, dtype=np.float32).reshape(2, 3000).T
    joined = formats.open_data([formats.write_data({"a": weight, "b": weight}), formats.write_data({"c": b"abc"})])
    entries = formats.read_data(joined)
    assert (entries["c"], entries["b"].strides) == (b"abc", weight.strides)
    np.testing.assert_array_equal(entries["b"], weight)
    assert len(joined) < 2 * weight.nbytes


@pytest.mark.parametrize("data", [[], [BASE]], ids=["none", "one"])
def test_a_missing_file_is_told_by_the_tensor_that_it_has(data):
    with pytest.raises(pteron.Error, match="bias"):
        pteron.load(PROGRAM, data)


def test_a_bundle_is_taken_for_its_program():
    bundled, data = bundle(PROGRAM, forward=[([X], [Y])]), [BASE, ADAPTER]
    np.testing.assert_array_equal(pteron.load(bundled, data).run(X)[0], Y)
    assert pteron.optimize(bundled, data) == pteron.optimize(PROGRAM, data)
    with pytest.raises(pteron.Error, match="truncated"):
        pteron.load(bundled[: len(bundled) // 2], data)


def archive(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name in names:
            file.writestr(name, b"content")
    return content.getvalue()


FOREIGN = {
    "empty": b"",
    "TorchScript": archive("m/data.pkl", "m/code/__torch__.py", "m/constants.pkl"),
    "`torch.save`": archive("m/data.pkl", "m/data/0"),
    ".pt2 archive": archive("m/archive_format", "m/models/model.json"),
    "zip archive": archive("model.pte"),
    "pickle": pickle.dumps({}),
    "ONNX": b"\x08\x0a\x12\x07pytorch\x1a\x062.13.0",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "safetensors": safetensors.numpy.save({"x": X}),
    "GGUF": b"GGUF\3\0\0\0" + bytes(16),
    "HTML page": b"\n<!DOCTYPE html><title>404</title>",
    "text that starts with 'Entry not found'": b"Entry not found",
    "version of ExecuTorch's format": b"\x1c\0\0\0ET13" + bytes(24),
    "identifier is": bytes(32),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_another_kind_of_file_is_named(name):
    with pytest.raises(pteron.Error, match=f"not an ExecuTorch program .*{name}"):
        pteron.load(FOREIGN[name])
    with pytest.raises(pteron.Error, match=f"not an ExecuTorch data file .*{name}"):
        pteron.load(PROGRAM, [BASE, FOREIGN[name]], optimize=False)


def test_a_program_and_its_data_are_not_taken_for_each_other():
    with pytest.raises(pteron.Error, match="it is a data file"):
        pteron.load(BASE, PROGRAM)
    with pytest.raises(pteron.Error, match="it is a program"):
        pteron.load(pteron.optimize(PROGRAM), PROGRAM)
