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
from verijury.c.verifiers.endings import Prefix

#: Eva knows by itself which bits have a value, and raises an alarm at each number that is read without one.
EMPTY_PRIMITIVES = f"""\
void {ALL_SET}(void) {{}} void {RESIZING}(void *old) {{}} void {UNSET}(void *place, unsigned long size) {{}}
void {SET}(void *place, unsigned long size, int bits) {{}}
void {READ}(void *place, unsigned long size, int bits) {{}}
void {COPIED}(void *to, void *from, unsigned long size) {{}}
void {MOVED}(void *to, void *from, unsigned long size) {{}}
void {RESIZED}(void *to, void *from, unsigned long size) {{}}
void {PLACED}(void *object, int alignment) {{}}"""


def definedness_primitives(prefix: Prefix, core: Core) -> str:
    """For CBMC or ESBMC. A group that the program does not call is left out."""
    text = ""
    if ON_UNSET_MEMORY.intersection(core.primitives):
        text += "\n" + _following_a_bit(prefix)
    if ALIGNED in core.primitives or PLACED in core.primitives:
        text += "\n" + _following_an_object(prefix)
    return text


def _following_a_bit(prefix: Prefix) -> str:
    """The bit is the mask `__vj_bit` of the byte at `__vj_offset` in `__vj_object`. A mask of 0 follows no bit.

    - `UNSET` may move on to any bit of the new memory.
    - `SET` lets go of the bit, and `READ` fails on it.
    - `COPIED` may go with the copy, or stay with the original.
    - `MOVED` counts as a read, so a proof never rests on such a copy. A native run does not fail there.
    - `RESIZED` copies what `realloc` keeps, and unsets the rest.
    """
    offset_of = f"(unsigned long) {prefix}POINTER_OFFSET"
    # ESBMC is not trusted with realloc anyway.
    old_size = "__CPROVER_OBJECT_SIZE(old)" if prefix == "__CPROVER_" else "0"
    return f"""int nondet_vj_choice(void); unsigned long nondet_vj_number(void);
void *__vj_object; unsigned long __vj_offset; int __vj_bit;
unsigned long __vj_distance(void *place) {{ return __vj_offset - {offset_of}(place); }}
int __vj_has_the_bit(void *place, unsigned long size) {{
  return __vj_bit && {prefix}same_object(place, __vj_object) && __vj_offset - {offset_of}(place) < size;
}}
void {UNSET}(void *place, unsigned long size) {{
  unsigned long byte = nondet_vj_number();
  if (place && byte < size) {{
    __vj_object = place; __vj_offset = {offset_of}(place) + byte;
    __vj_bit = 1 << (nondet_vj_number() & 7);
  }}
}}
void {SET}(void *place, unsigned long size, int bits) {{ if (__vj_has_the_bit(place, size)) __vj_bit &= ~bits; }}
void {READ}(void *place, unsigned long size, int bits) {{
  if (__vj_has_the_bit(place, size) && (__vj_bit & bits)) {ERROR}();
}}
void {COPIED}(void *to, void *from, unsigned long size) {{
  if (__vj_has_the_bit(from, size) && nondet_vj_choice()) {{
    __vj_offset = {offset_of}(to) + __vj_distance(from); __vj_object = to;
  }} else {SET}(to, size, 255);
}}
void {MOVED}(void *to, void *from, unsigned long size) {{ {READ}(from, size, 255); {SET}(to, size, 255); }}
void {RESIZING}(void *old) {{}}
void {RESIZED}(void *block, void *old, unsigned long size) {{
  unsigned long kept = old ? {old_size} : 0;
  if (block && old) {COPIED}(block, old, kept < size ? kept : size);
  if (block && kept < size) {UNSET}((char *) block + kept, size - kept);
}}
void {ALL_SET}(void) {{}}"""


def _following_an_object(prefix: Prefix) -> str:
    """A pointer is misaligned if its offset is, or if it points into an object that need not be aligned as much."""
    return f"""int nondet_vj_choice(void); void *__vj_placed_object; int __vj_alignment;
void {PLACED}(void *object, int alignment) {{
  if (nondet_vj_choice()) {{ __vj_placed_object = object; __vj_alignment = alignment; }}
}}
void {ALIGNED}(void *pointer, int alignment) {{
  if ({prefix}POINTER_OFFSET(pointer) & (alignment - 1)) {ERROR}();
  if (__vj_alignment && __vj_alignment < alignment && {prefix}same_object(pointer, __vj_placed_object)) {ERROR}();
}}"""


def has_checks(core: Core) -> bool:
    """Memory without a value counts even if the program never reads it, as a library function may."""
    return any(primitive in core.primitives for primitive in (ERROR, UNSET, READ, MOVED, ALIGNED))


def keeps_state_in_primitives(core: Core) -> bool:
    """Whether the program calls a primitive that follows a bit or an object."""
    return any(primitive in core.primitives for primitive in (*ON_UNSET_MEMORY, PLACED))
