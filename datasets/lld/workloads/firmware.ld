/* A fixed memory map, as an embedded program has. */
MEMORY {
  flash (rx) : ORIGIN = 0x100000, LENGTH = 64K
  ram (rw) : ORIGIN = 0x200000, LENGTH = 128K
}
SECTIONS {
  .text : { KEEP(*(.text.main)) *(.text .text.*) *(.rodata .rodata.*) } > flash
  .bss : ALIGN(16) { bss_start = .; *(.bss .bss.*) } > ram
  /DISCARD/ : { *(.eh_frame) }
}
