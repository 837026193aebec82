"""Name a file that is not what it should be, by the marks of the formats that get mistaken for ours."""

import re

_EXPORT = "export the model with `pteron.export`"
_HEAD_BYTES, _TAIL_BYTES, _QUOTED_BYTES = 256, 1 << 20, 60

# By its first bytes. The first that matches counts.
_BY_HEAD = {
    rb"\Z": "it is empty",
    rb"....ET12": "it is a program (.pte), which goes first, before its data",
    rb"....FT01": "it is a data file (.ptd), which goes with its program, as `--data` or `data=`",
    rb"....BP08": "it is a bundled program (.bpte)",
    rb"....(ET|FT|BP)\d\d": "it has a version of ExecuTorch's format that Pteron does not read",
    rb"....ED\d\d": "it is an ETDump, the profile of a run",
    rb"....TFL3": "it is a TensorFlow Lite model (.tflite)",
    rb"....ORTM": f"it is an ONNX Runtime model (.ort); {_EXPORT}",
    rb"version https://git-lfs": "it is a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)": "it is an HTML page, as a failed download leaves",
    rb"GGUF": "it is a GGUF model, for llama.cpp",
    rb"\x93NUMPY": "it is a NumPy array (.npy)",
    rb"\x89HDF": "it is an HDF5 file, as Keras saves",
    rb"\x1f\x8b\x08": "it is compressed with gzip; unpack it first",
    rb"....\0\0\0\0\{\s*[\"}]": "it is a safetensors file, which has only weights",
    rb"\x80\x02\x8a\x0a": f"it is a checkpoint from `torch.save`; {_EXPORT}",
    rb"\x80[\x02-\x05][^\0]": "it is a Python pickle",
    rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": f"it is an ONNX model; {_EXPORT}",
}

# By a name in the directory of a zip archive, which lies at its end.
_BY_MEMBER = {
    b"ETRECORD_V0": "it is an ETRecord, the exporter's notes for debugging",
    b"/constants.pkl": f"it is a TorchScript model; {_EXPORT}",
    b"/archive_format": f"it is a .pt2 archive from `torch.export.save`; {_EXPORT}",
    b"serialized_exported_program.json": f"it is a .pt2 archive from `torch.export.save`; {_EXPORT}",
    b"/data.pkl": f"it is a checkpoint from `torch.save`; {_EXPORT}",
    b".npy": "it is a NumPy archive (.npz)",
}


def identify(content: memoryview) -> str:
    """A clause that says what the file is instead."""
    head = bytes(content[:_HEAD_BYTES])
    if head.startswith(b"PK\3\4"):
        tail = bytes(content[-_TAIL_BYTES:])
        return next((text for name, text in _BY_MEMBER.items() if name in tail), "it is a zip archive; unpack it first")
    for pattern, text in _BY_HEAD.items():
        if re.match(pattern, head, re.DOTALL):
            return text
    if re.fullmatch(rb"[\s -~]+", head):
        return f"it is text that starts with {head[:_QUOTED_BYTES].decode()!r}"
    return f"its identifier is {head[4:8]!r}"
