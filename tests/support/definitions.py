"""Random C programs that define their functions in many ways."""

from hypothesis import strategies as st

# Ways to define a function {f} that returns {value}. Each {n} is a name of the definition's own.
SHAPES = [
    "int {f}(void) {{ return {value}; }}",
    "static inline __attribute__((unused)) int ({f})(void) {{ return {value}; }}",
    "{f}() {{ return {value}; }}",
    "int {n}(a, b) int a; char *b; {{ return {value}; }} int {f}() {{ return {n}(1, (char *)0); }}",
    "typedef struct {{ int {f}; }} {n}; int {f}(void) {{ {n} s = {{ {value} }}; return s.{f}; }}",
    "enum {{ {n}0, {n} = 7 }}; int {f}(void) {{ return {value} + {n}; }}",
    "int {n}; int {n} = 3, {n}0[2] = {{1, 2}}; int {f}(void) {{ return {n} + {value}; }}",
    "int {n}0(void) {{ return {value}; }} int (*{n})(void) = {n}0; int {f}(void) {{ return {n}(); }}",
    "int {n}0(void) {{ return {value}; }} int (*{n}(int x))(void) {{ return {n}0; }} int {f}() {{ return {n}(1)(); }}",
    'struct {n} *{n}0; int {f}(void) {{ return {value} + sizeof "}};\\"{f}(" + \'{{\' + sizeof __func__; }}',
    "struct {n} {{ char c; int i; }} {n}0(void) {{ return (struct {n}){{1, {value}}}; }} int {f}() {{ return {n}0().i; }}",
    "int *{n} = (int[]){{4, 5}}; __typeof__(*{n}) {f}(void) {{ return {n}[1] + ({{ {value}; }}); }}",
]


@st.composite
def programs(draw):
    """A strategy for programs in which a function calls only earlier ones."""
    parts = []
    for index, shape in enumerate(draw(st.lists(st.sampled_from(SHAPES), min_size=1, max_size=8))):
        callees = draw(st.lists(st.integers(0, index - 1), max_size=2)) if index else []
        value = " + ".join([str(index + 1), *(f"f{callee}()" for callee in callees)])
        parts.append(shape.format(f=f"f{index}", n=f"n{index}x", value=f"({value})"))
    parts.append(f"int main(void) {{ return f{draw(st.integers(0, len(parts) - 1))}() % 251; }}")
    return draw(st.sampled_from([" ", "\n", '\n# 7 "other.h"\n'])).join(parts) + "\n"
