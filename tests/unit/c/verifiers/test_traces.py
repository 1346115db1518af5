"""Reading inputs from the traces of CBMC and ESBMC."""

from hypothesis import given
from hypothesis import strategies as st

from verijury.c.verifiers.builtin import traced_inputs


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 2**32 - 1)), max_size=5), st.booleans())
def test_traces_give_back_their_bits(inputs, esbmc):
    form = "  __vj_v{} = 1.5e+3 ({})\n" if esbmc else "  12: __vj_v{}=-1 ({})\n  3: x__vj_v1=2 (00000010)\n"
    trace = "".join(form.format(site, " ".join(f"{b:08b}" for b in bits.to_bytes(4))) for site, bits in inputs)
    assert [traced[:2] for traced in traced_inputs(trace)] == inputs
