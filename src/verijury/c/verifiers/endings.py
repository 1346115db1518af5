"""The primitives with which core C fails, ends a run and follows pointers, as a model checker is given them.

`frontend/protocol.py` says what each primitive means.
"""

from collections.abc import Collection
from typing import Literal

from verijury.c.frontend.protocol import END, ERROR, GONE, IS_BELOW, IS_FAR, NEW, SAME_OBJECT, STOP
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, MEMORY, UNREACH
from verijury.c.task import CTask

#: CBMC and ESBMC have the same intrinsic functions, such as `assume`, behind these prefixes.
Prefix = Literal["__CPROVER_", "__ESBMC_"]
#: The message of the assertion that no block is left.
LEAK = "__vj_leak"
#: For a property to which it does not matter whether blocks are freed.
NOT_FOLLOWING_BLOCKS = f"void {NEW}(void *block) {{}} void {GONE}(void *block) {{}} void {END}(void) {{ {STOP}(); }}"


def is_about_calls(properties: Collection[str]) -> bool:
    """Whether a call of the error function violates one of the properties."""
    return UNREACH in properties or ASSERTIONS in properties or DEFINED in properties


def follows_blocks(task: CTask, properties: Collection[str]) -> bool:
    """Whether a block that is left at the end may violate one of the properties."""
    minds_leaks = CLEANUP in properties or (MEMORY in properties and task.checks.tracks)
    return minds_leaks and task.program.allocates


def ending_primitives(prefix: Prefix, task: CTask, properties: Collection[str]) -> str:
    """For a run that checks these properties. Unless one is about calls, a failed assertion only ends the program."""
    on_error = f'{prefix}assert(0, "{ERROR}"); {STOP}();' if is_about_calls(properties) else f"{END}();"
    lines = [
        f"void {STOP}(void) {{ {prefix}assume(0); }}",
        _following_blocks(prefix) if follows_blocks(task, properties) else NOT_FOLLOWING_BLOCKS,
        f"void {ERROR}(void) {{ {on_error} }}",
        f"int {SAME_OBJECT}(void *first, void *second) {{ return {prefix}same_object(first, second); }}",
    ]
    return "\n".join(lines)


def _following_blocks(prefix: Prefix) -> str:
    """One block is followed until it is freed. The tool tries every choice of it, and so covers all blocks."""
    return f"""int nondet_vj_choice(void); void *__vj_followed;
void {NEW}(void *block) {{ if (nondet_vj_choice()) __vj_followed = block; }}
void {GONE}(void *block) {{ if (block == __vj_followed) __vj_followed = 0; }}
void {END}(void) {{ {prefix}assert(!__vj_followed, "{LEAK}"); {STOP}(); }}"""


def stray_pointer_primitives(prefix: Prefix, offset_bits: int) -> str:
    """The tool keeps `offset_bits` bits of a pointer's offset. The upper half of their values are the negative ones.

    Adding that half maps the offsets, in their signed order, to the numbers from 0 to `largest`. A step is far if it
    then passes `largest`.
    """
    half = 2 ** (offset_bits - 1)
    largest = 2**offset_bits - 1
    offset = f"(unsigned long) {prefix}POINTER_OFFSET(pointer)"
    return f"""
int {IS_BELOW}(void *pointer) {{ return {offset} >= {half}ul; }}
int {IS_FAR}(void *pointer, unsigned long bytes) {{
  return (({offset} + {half}ul) & {largest}ul) + bytes > {largest}ul;
}}"""
