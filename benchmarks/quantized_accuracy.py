"""How often a quantized ResNet-18 picks the float one's class, on crops of photographs that did not calibrate it.

    python examples/pretrained/resnet18.py resnet18.pte picture.jpg
    pip install --no-deps --target photographs scikit-learn scikit-image
    python benchmarks/quantized_accuracy.py resnet18.pte photographs

The photographs are the samples that those two packages ship. Every other one calibrates, and the rest test.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from PIL import Image

import pteron

PHOTOGRAPHS = [
    "sklearn/datasets/images/china.jpg",
    "sklearn/datasets/images/flower.jpg",
    "skimage/data/astronaut.png",
    "skimage/data/chelsea.png",
    "skimage/data/coffee.png",
    "skimage/data/rocket.jpg",
    "skimage/data/camera.png",
    "skimage/data/motorcycle_left.png",
    "skimage/data/brick.png",
    "skimage/data/coins.png",
]
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def crops(paths: list[Path], count: int, seed: int) -> np.ndarray:
    """Squares of 40% to 100% of a photograph's shorter side, as the network takes them."""
    random, pictures = np.random.default_rng(seed), [Image.open(path).convert("RGB") for path in paths]
    found = []
    for index in range(count):
        picture = pictures[index % len(pictures)]
        side = int(min(picture.size) * random.uniform(0.4, 1))
        left, top = (int(random.integers(size - side + 1)) for size in picture.size)
        crop = picture.resize((224, 224), Image.Resampling.BILINEAR, (left, top, left + side, top + side))
        found.append(((np.asarray(crop, np.float32) / 255 - MEAN) / STD).transpose(2, 0, 1))
    return np.ascontiguousarray(found)


def classes(source: Path | bytes, images: np.ndarray) -> np.ndarray:
    program = pteron.load(source)
    return np.array([program.run(image[None])[0].argmax() for image in images])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("photographs", type=Path, help="the folder that holds sklearn/ and skimage/")
    parser.add_argument("--calibration-crops", type=int, default=50)
    parser.add_argument("--test-crops", type=int, default=1000)
    parser.add_argument("--activations", nargs="+", default=["auto"])
    args = parser.parse_args()

    paths = [args.photographs / name for name in PHOTOGRAPHS]
    samples, unseen = crops(paths[::2], args.calibration_crops, seed=0), crops(paths[1::2], args.test_crops, seed=1)
    expected = classes(args.model, unseen)
    print("| `activations` | Same class | Multiply-accumulates in int8 | CPU seconds to quantize |\n|---|---|---|---|")
    for activations in args.activations:
        start = time.process_time()
        result = pteron.quantize(args.model, samples, activations=activations)
        seconds = time.process_time() - start
        same = np.mean(classes(result.program, unseen) == expected)
        print(f"| `{activations}` | {same:.1%} | {result.int8_share:.1%} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
