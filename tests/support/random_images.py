"""Random networks on images, in float32 or as the stock quantizer writes them."""

import numpy as np

from support.layers import conv
from support.quantized import QuantizedBuilder

LARGEST_SIDE = 72


class RandomNetwork:
    """Each step reads the newest image. Some also read an older one of its size, as residuals and skips do."""

    def __init__(self, seed, quantized):
        self.b, self.quantized = QuantizedBuilder(seed), quantized
        self.rng = self.b.rng
        shape = self.pick(1, 1, 1, 1, 2), self.pick(1, 3), int(self.rng.integers(20, 40)), self.pick(12, 16, 17)
        self.images = [self.settled(self.b.input(shape))]
        self.images.append(self.convolved(self.images[0]))
        steps = [self.convolved] * 2 + [self.depthwise, self.pooled, self.enlarged, self.transposed, self.activated]
        steps += [self.added, self.joined, self.gated, self.skipped, self.split]
        for _ in range(self.rng.integers(3, 8)):
            self.images.append(self.pick(*steps)(self.images[-1]))
        self.outputs = [self.layer(self.images[-1], 2, 1)]
        if self.rng.random() < 0.2:
            self.outputs.append(self.pick(*self.images[1:]))

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def settled(self, x, like=None):
        return self.b.rounded(x, like) if self.quantized else x

    def layer(self, x, features, kernel, **geometry):
        make = self.b.conv if self.quantized else lambda *args, **named: conv(self.b, *args, **named)
        return self.settled(make(x, features, kernel, **geometry))

    def window(self, x):
        kernel, dilation = self.pick((1, 1), (2, 1), (3, 1), (3, 1), (3, 2), (5, 1))
        span, is_large = (kernel - 1) * dilation + 1, min(x.shape[2:]) > 8
        padding = self.pick(0, span // 2, span // 2, span - 1) if is_large else span // 2
        return {"kernel": kernel, "dilation": dilation, "padding": padding, "stride": self.pick(1, 1, 1 + is_large)}

    def convolved(self, x):
        return self.layer(x, self.pick(4, 8, 16, 24), **self.window(x))

    def depthwise(self, x):
        return self.layer(x, x.shape[1], groups=x.shape[1], **self.window(x))

    def pooled(self, x):
        if min(x.shape[2:]) < 6:
            return x
        kernel, stride, padding = self.pick((2, 2, 0), (3, 2, 1), (3, 1, 1), (5, 1, 2), (2, 3, 0))
        geometry, ceil_mode = ([kernel] * 2, [stride] * 2, [padding] * 2), self.pick(False, True)
        if self.pick(False, True):
            return self.settled(self.b.avg_pool2d(x, *geometry, ceil_mode, self.pick(False, True)))
        return self.settled(self.b.max_pool2d_with_indices(x, *geometry, [1, 1], ceil_mode)[0], like=x)

    def enlarged(self, x):
        factor = self.pick(2, 2, 3)
        if max(x.shape[2:]) * factor > LARGEST_SIDE:
            return x
        sizes, factors = self.pick(([size * factor for size in x.shape[2:]], None), (None, [float(factor)] * 2))
        if self.pick(False, True):
            return self.settled(self.b.upsample_nearest2d_vec(x, sizes, factors), like=x)
        return self.settled(self.b.upsample_bilinear2d_vec(x, sizes, self.pick(False, False, True), factors))

    def transposed(self, x):
        if max(x.shape[2:]) * 2 > LARGEST_SIDE:
            return x
        kernel, padding, extra = self.pick((2, 0, 0), (3, 1, 1), (4, 1, 0), (3, 0, 0), (3, 1, 0))
        shape = x.shape[1], 4, kernel, kernel
        weight = (
            self.b.weights(shape, axis=1) if self.quantized else self.b.constant(self.b.array(shape) / np.float32(8))
        )
        return self.settled(self.b.convolution(x, weight, None, [2, 2], [padding] * 2, [1, 1], True, [extra] * 2, 1))

    def activated(self, x):
        return self.settled(self.pick(self.b.relu, self.b.sigmoid, self.b.tanh)(x))

    def added(self, x):
        return self.settled(self.b.add(x, self.layer(self.layer(x, 16, 1), x.shape[1], 3, padding=1)))

    def gated(self, x):
        shape = self.pick((1, x.shape[1], 1, 1), (1, 1, *x.shape[2:]), (x.shape[2], 1))
        return self.settled(self.b.mul(x, self.settled(self.b.constant(shape))))

    def joined(self, x):
        other = self.pick(*(image for image in self.images if image.shape[2:] == x.shape[2:]))
        return self.layer(self.settled(self.b.cat([x, other], 1)), 8, 3, padding=1)

    def skipped(self, x):
        """Down and up again, as in a U-Net."""
        deep = self.layer(self.layer(x, 8, 3, stride=2, padding=1), 8, 3, padding=1)
        tall = self.settled(self.b.upsample_nearest2d_vec(deep, list(x.shape[2:]), None), like=deep)
        return self.layer(self.settled(self.b.cat([tall, x], 1)), 8, 1)

    def split(self, x):
        """Half of the channels go round a layer, as in YOLOv8."""
        whole = self.layer(x, 16, 1)
        first, second = (self.settled(part, like=whole) for part in self.b.split_with_sizes_copy(whole, [8, 8], 1))
        return self.settled(self.b.cat([first, self.layer(second, 8, 3, padding=1)], 1))
