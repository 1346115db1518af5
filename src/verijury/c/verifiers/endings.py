"""The functions with which core C fails and ends a run, as CBMC and ESBMC are given them for a property."""

from verijury.c.frontend.protocol import END, ERROR, GONE, IS_BELOW, IS_FAR, NEW, SAME_OBJECT, STOP
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, MEMORY, UNREACH
from verijury.c.task import CTask

#: The message of the assertion that no block is left.
LEAK = "__vj_leak"
#: One block, chosen freely, is followed until it is freed.
_FOLLOWING = f"""int nondet_vj_choice(void); void *__vj_followed;
void {NEW}(void *block) {{ if (nondet_vj_choice()) __vj_followed = block; }}
void {GONE}(void *block) {{ if (block == __vj_followed) __vj_followed = 0; }}
void {END}(void) {{ @assert(!__vj_followed, "{LEAK}"); {STOP}(); }}"""
NOT_FOLLOWING = f"void {NEW}(void *block) {{}} void {GONE}(void *block) {{}} void {END}(void) {{ {STOP}(); }}"


def endings(tool: str, is_failure: bool, follows_blocks: bool) -> str:
    """`tool` begins the names of its own functions."""
    error = f'@assert(0, "{ERROR}"); {STOP}();' if is_failure else f"{END}();"
    lines = [
        f"void {STOP}(void) {{ @assume(0); }}",
        _FOLLOWING if follows_blocks else NOT_FOLLOWING,
        f"void {ERROR}(void) {{ {error} }}",
        f"int {SAME_OBJECT}(void *first, void *second) {{ return @same_object(first, second); }}",
    ]
    return "\n".join(lines).replace("@", tool)


def strays(tool: str, offset_bits: int) -> str:
    """The tool keeps so many bits of a pointer's offset. The upper half of their values stands for negative ones."""
    half, offset = 1 << offset_bits - 1, f"(unsigned long) {tool}POINTER_OFFSET(pointer)"
    return f"""
int {IS_BELOW}(void *pointer) {{ return {offset} >= {half}ul; }}
int {IS_FAR}(void *pointer, unsigned long bytes) {{
  return (({offset} + {half}ul) & {2 * half - 1}ul) + bytes > {2 * half - 1}ul;
}}"""


def is_about_calls(names: tuple[str, ...]) -> bool:
    return UNREACH in names or ASSERTIONS in names or DEFINED in names


def follows_blocks(task: CTask, names: tuple[str, ...]) -> bool:
    return task.program.allocates and (CLEANUP in names or (MEMORY in names and task.checks.tracks))
