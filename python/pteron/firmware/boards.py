"""The boards that QEMU emulates, and the cross compilers for them."""

from typing import NamedTuple

KB, MB = 1 << 10, 1 << 20


class Region(NamedTuple):
    start: int
    size: int


class Family(NamedTuple):
    """An architecture's tools, with the Debian packages that have them."""

    triple: str  # the prefix of GCC and binutils
    compiler_packages: str
    emulator: str
    emulator_package: str
    emulator_flags: str
    port: str  # its file in boards/
    link_flags: str = "-nostartfiles -T board/sections.ld"


class Board(NamedTuple):
    name: str
    family: Family
    target: str  # of the optimizer
    flags: str
    flash: Region
    ram: Region
    counter: str = ""  # the definitions that boards/cortex_m.c counts instructions by
    rom: Region | None = None  # for a model that the flash has no room for
    compiler: str = "gcc"  # unless the user asks for the other


ARM = Family(
    "arm-none-eabi",
    "gcc-arm-none-eabi libnewlib-arm-none-eabi",
    "qemu-system-arm",
    "qemu-system-arm",
    "-icount shift=7,align=off,sleep=off",
    "cortex_m.c",
)
RISCV = Family(
    "riscv64-unknown-elf",
    "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf",
    "qemu-system-riscv32",
    "qemu-system-misc",
    "-bios none -icount shift=0,align=off,sleep=off",
    "riscv.c",
)

_MPS2 = Region(0, 4 * MB), Region(0x2000_0000, 4 * MB), "-DBOARD_FPGA_IO=0x40028000 -DBOARD_MHZ=25"

BOARDS = {
    board.name: board
    for board in (
        Board(
            "microbit",
            ARM,
            "scalar",
            "-mcpu=cortex-m0",
            Region(0, 256 * KB),
            Region(0x2000_0000, 16 * KB),
            "-DBOARD_NRF_TIMER=0x40008000 -DBOARD_MHZ=16",
        ),
        Board("mps2-an386", ARM, "dsp", "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", *_MPS2),
        Board("mps2-an500", ARM, "dsp", "-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16", *_MPS2),
        # It starts in the secure state, so these are the secure addresses.
        Board(
            "mps2-an505",
            ARM,
            "dsp",
            "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            Region(0x1000_0000, 4 * MB),
            Region(0x3800_0000, 4 * MB),
            "-DBOARD_FPGA_IO=0x50302000 -DBOARD_MHZ=20",
        ),
        Board(
            "mps3-an547",
            ARM,
            "helium",
            "-mcpu=cortex-m55 -mfloat-abi=hard",
            Region(0, 512 * KB),
            Region(0x2100_0000, 4 * MB),
            "-DBOARD_FPGA_IO=0x49302000 -DBOARD_MHZ=20",
            rom=Region(0x2800_0000, 8 * MB),
            compiler="clang",  # which makes faster code for Helium
        ),
        # It has one memory of 128 MB, and the start-up code makes the first half read-only.
        Board(
            "virt",
            RISCV,
            "scalar",
            "-march=rv32imac -misa-spec=2.2 -mabi=ilp32 --specs=picolibc.specs",
            Region(0x8000_0000, 64 * MB),
            Region(0x8400_0000, 64 * MB),
        ),
    )
}


def memory_script(board: Board, in_rom: bool) -> str:
    """The part of the linker script that differs between boards."""
    regions = {"FLASH": board.flash, "RAM": board.ram, **({"MODEL": board.rom} if in_rom and board.rom else {})}
    lines = "".join(f"    {name} : ORIGIN = {start:#x}, LENGTH = {size}\n" for name, (start, size) in regions.items())
    return f"MEMORY {{\n{lines}}}\n" + ("" if "MODEL" in regions else 'REGION_ALIAS("MODEL", FLASH);\n')
