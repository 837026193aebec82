"""From a program to C sources and firmware. `pteron firmware` is the public face. See docs/how-to/firmware.md.

image = Image(Library(program), BOARDS["mps2-an386"], directory, [Invocation([x])], profile=True)
image.code_bytes, image.ram_bytes, image.run().calls[0].instructions
"""

from .application import Invocation
from .boards import BOARDS
from .image import Image
from .library import Library

__all__ = ["BOARDS", "Image", "Invocation", "Library"]
