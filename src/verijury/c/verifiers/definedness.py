"""The primitives behind the checks of defined-behaviour, as a prover is given them.

A model checker follows one bit of memory that has no value, chosen freely. Any use of an uninitialised value goes back
to such a bit through a chain of copies, so one is enough. In the same way it follows one object with a low alignment.
"""

from verijury.c.frontend.protocol import (
    ALIGNED,
    ALL_SET,
    COPIED,
    ERROR,
    MOVED,
    ON_UNSET_MEMORY,
    PLACED,
    READ,
    RESIZED,
    RESIZING,
    SET,
    UNSET,
    Core,
)

_ON_BITS = f"""int nondet_vj_choice(void); unsigned long nondet_vj_number(void);
void *__vj_object; unsigned long __vj_offset; int __vj_bit;
unsigned long __vj_distance(void *place) {{ return __vj_offset - (unsigned long) @POINTER_OFFSET(place); }}
int __vj_has_the_bit(void *place, unsigned long size) {{
  return __vj_bit && @same_object(place, __vj_object) && __vj_offset - (unsigned long) @POINTER_OFFSET(place) < size;
}}
void {UNSET}(void *place, unsigned long size) {{
  unsigned long byte = nondet_vj_number();
  if (place && byte < size) {{
    __vj_object = place; __vj_offset = (unsigned long) @POINTER_OFFSET(place) + byte;
    __vj_bit = 1 << (nondet_vj_number() & 7);
  }}
}}
void {SET}(void *place, unsigned long size, int bits) {{ if (__vj_has_the_bit(place, size)) __vj_bit &= ~bits; }}
void {READ}(void *place, unsigned long size, int bits) {{
  if (__vj_has_the_bit(place, size) && (__vj_bit & bits)) {ERROR}();
}}
void {COPIED}(void *to, void *from, unsigned long size) {{
  if (__vj_has_the_bit(from, size) && nondet_vj_choice()) {{
    __vj_offset = (unsigned long) @POINTER_OFFSET(to) + __vj_distance(from); __vj_object = to;
  }} else {SET}(to, size, 255);
}}
void {MOVED}(void *to, void *from, unsigned long size) {{ {READ}(from, size, 255); {SET}(to, size, 255); }}
void {RESIZING}(void *old) {{}}
void {RESIZED}(void *block, void *old, unsigned long size) {{
  unsigned long kept = old ? KEPT : 0;
  if (block && old) {COPIED}(block, old, kept < size ? kept : size);
  if (block && kept < size) {UNSET}((char *) block + kept, size - kept);
}}
void {ALL_SET}(void) {{}}"""
_ON_ALIGNMENT = f"""int nondet_vj_choice(void); void *__vj_placed_object; int __vj_alignment;
void {PLACED}(void *object, int alignment) {{
  if (nondet_vj_choice()) {{ __vj_placed_object = object; __vj_alignment = alignment; }}
}}
void {ALIGNED}(void *pointer, int alignment) {{
  if (@POINTER_OFFSET(pointer) & (alignment - 1)) {ERROR}();
  if (__vj_alignment && __vj_alignment < alignment && @same_object(pointer, __vj_placed_object)) {ERROR}();
}}"""
#: Eva knows by itself which bits have a value, and raises an alarm at each number that is read without one.
FOR_EVA = "\n".join(
    [
        f"void {ALL_SET}(void) {{}} void {RESIZING}(void *old) {{}} void {UNSET}(void *place, unsigned long size) {{}}",
        *(f"void {name}(void *place, unsigned long size, int bits) {{}}" for name in (SET, READ)),
        *(f"void {name}(void *to, void *from, unsigned long size) {{}}" for name in (COPIED, MOVED, RESIZED)),
        f"void {PLACED}(void *object, int alignment) {{}}",
    ]
)


def for_model_checker(tool: str, core: Core) -> str:
    """`tool` begins the names of its own functions."""
    # ESBMC is not trusted with realloc anyway.
    on_bits = _ON_BITS.replace("KEPT", "__CPROVER_OBJECT_SIZE(old)" if tool == "__CPROVER_" else "0")
    parts = [on_bits] if ON_UNSET_MEMORY.intersection(core.primitives) else []
    parts += [_ON_ALIGNMENT] if {ALIGNED, PLACED}.intersection(core.primitives) else []
    return "\n".join(["", *parts]).replace("@", tool) if parts else ""


def has_checks(core: Core) -> bool:
    """Memory without a value counts even if the program never reads it, as a library function may."""
    return not {ERROR, UNSET, READ, MOVED, ALIGNED}.isdisjoint(core.primitives)


def keeps_state_in_primitives(core: Core) -> bool:
    return not (ON_UNSET_MEMORY | {PLACED}).isdisjoint(core.primitives)
