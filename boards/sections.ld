/* Where everything goes. memory.ld names the regions FLASH, MODEL (which may be the flash) and RAM. */
INCLUDE board/memory.ld
ENTRY(board_reset)

SECTIONS {
    .reset : { KEEP(*(.reset)) } > FLASH
    .model : ALIGN(16) { *_data.o(.rodata* .srodata*) } > MODEL
    .text : { *(.text* .rodata* .srodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : ALIGN(4) {
        board_data_start = .;
        *(.data* .sdata*)
        . = ALIGN(4);
        board_data_end = .;
    } > RAM AT > FLASH
    .bss (NOLOAD) : {
        *(SORT_BY_ALIGNMENT(.bss*) SORT_BY_ALIGNMENT(.sbss*) COMMON)
        . = ALIGN(4);
        board_bss_end = .;
    } > RAM AT > RAM
}

board_flash_start = ORIGIN(FLASH);
board_data_image = LOADADDR(.data);
board_ram_start = ORIGIN(RAM);
board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
