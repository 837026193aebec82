"""Fine-tune a model on Fashion-MNIST within a budget of RAM: accuracy on the host, and the cost of a step under QEMU.

python benchmarks/fine_tuning.py mcunet_mobilenet_v2.pte --ram 140000 --board mps2-an500
python benchmarks/fine_tuning.py kws_ref_model.tflite --ram 20000 --classes 13 --steps 0

A model with a float input is quantized first. The pictures are Zalando's, from Debian's `dataset-fashion-mnist`. They
are stretched to the input, in equal channels, and span `--pixels`, or all levels of an integer input.
"""

import argparse
import gzip
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
from PIL import Image as Picture
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.firmware import BOARDS, Image, Library

FOLDER = Path("/usr/share/datasets/fashion-mnist")
CALIBRATED, TESTED, ON_DEVICE = 32, 1000, 20


def fashion() -> tuple[np.ndarray, np.ndarray]:
    pixels = np.frombuffer(gzip.decompress((FOLDER / "t10k-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((FOLDER / "t10k-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return pixels.reshape(-1, 28, 28), labels.astype(np.int64)[:, None]


def stretched(pixels: np.ndarray, shape: tuple[int, ...], dtype: np.dtype, span: list[float]) -> np.ndarray:
    is_planar = shape[1] <= 3
    height, width = shape[2:] if is_planar else shape[1:3]
    plane = np.asarray(Picture.fromarray(pixels).resize((width, height), Picture.Resampling.BILINEAR), np.float32)
    values = np.interp(plane, [0, 255], span) if dtype.kind == "f" else plane + np.iinfo(dtype).min
    return np.broadcast_to(values if is_planar else values[..., None], shape).astype(dtype)


def on_device(training: bytes, board: str, lessons: list[tuple]) -> tuple[int, int, int, np.ndarray]:
    """RAM, flash, the most instructions of a step, and the losses."""
    program = pteron.optimize(training, target=BOARDS[board].target)
    order = formats.read(program).methods["forward"].inputs[0].order
    end = pteron.load(training).quantization()[0][0]
    records = [
        np.float64(rate).tobytes()
        + (end.quantize(x) if end and x.dtype.kind == "f" else x).transpose(order).tobytes()
        + label.tobytes()
        for rate, x, label in lessons
    ]
    with tempfile.TemporaryDirectory() as folder:
        image = Image(Library(program), BOARDS[board], Path(folder), main=Path(__file__).with_suffix(".c"))
        (image.directory / "lessons.bin").write_bytes(b"".join(records))
        console = image.run().console
        losses = np.frombuffer(bytes.fromhex("".join(re.findall(r"bytes (\w+)", console))), np.float32)
        return image.ram_bytes, image.flash_bytes, max(map(int, re.findall(r"step (\d+)", console))), losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--ram", type=int, required=True)
    parser.add_argument("--train", action="append", default=[])
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--pixels", type=float, nargs=2, default=[-1, 1], metavar=("BLACK", "WHITE"))
    parser.add_argument("--board", choices=BOARDS, default="mps2-an386")
    parser.add_argument("--steps", type=int, default=3000, help="on the host; 0 measures no accuracy")
    parser.add_argument("--lr", type=float, default=0.002, help="it falls linearly to 0")
    parser.add_argument("--samples", type=int, default=0, help="how many of the pictures the choice may use")
    args = parser.parse_args()

    pixels, labels = fashion()
    source, declared = args.model.read_bytes(), pteron.load(args.model).inputs()[0]

    def picture(at: int) -> np.ndarray:
        return stretched(pixels[at], tuple(declared.shape), np.dtype(declared.dtype), args.pixels)

    if declared.dtype == np.float32:
        with warnings.catch_warnings(action="ignore"):  # a head that is about to be replaced may agree poorly
            source = pteron.quantize(source, list(map(picture, range(CALIBRATED)))).program
    samples = (
        [np.concatenate(list(map(picture, range(args.samples)))), labels[: args.samples, 0]] if args.samples else []
    )
    optimizer = pteron.SGD(args.lr)
    training = pteron.differentiate(
        source, train=args.train, classes=args.classes, ram=args.ram, optimizer=optimizer, samples=samples
    )

    trainer, steps, losses, lessons = pteron.Trainer(pteron.load(training), optimizer), args.steps or ON_DEVICE, [], []
    for at in range(steps):
        optimizer.lr = args.lr * (1 - at / steps)
        losses.append(trainer.step(picture(at), labels[at])[0])
        lessons += [(optimizer.lr, picture(at), labels[at])] if at < ON_DEVICE else []
    tested = range(len(pixels) - TESTED, len(pixels)) if args.steps else ()
    right = sum(trainer.predict(picture(at))[0].argmax() == labels[at, 0] for at in tested)

    *costs, device_losses = on_device(training, args.board, lessons)
    drifts = np.abs(device_losses / np.ravel(losses[:ON_DEVICE]) - 1)
    parameters = trainer.parameters()
    print(", ".join(f"{name} {list(x.shape)}" for name, x in parameters.items() if x.ndim > 1), end=", and ")
    print(sum(x.ndim == 1 for x in parameters.values()), "biases")
    print_header("budget", "values", "RAM", "flash", "instructions", "steps alike", "largest difference", "right")
    accuracy = f"{right / TESTED:.1%}" if args.steps else ""
    print_row(
        args.ram,
        sum(x.size for x in parameters.values()),
        *costs,
        int((drifts < 1e-5).cumprod().sum()),
        f"{drifts.max():.1e}",
        accuracy,
    )


if __name__ == "__main__":
    main()
