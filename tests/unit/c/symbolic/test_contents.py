"""A log of random writes is compared with an array of bytes, in which None is a byte without a value."""

from contextlib import closing

from support.symbolic_terms import Sample

from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import (
    Access,
    Arbitrary,
    Copy,
    Havoc,
    Repeated,
    Slice,
    Sort,
    Table,
    Write,
    either_content,
)
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.solver import Answer, Solver
from verijury.c.symbolic.terms import ZERO, number
from verijury.c.symbolic.trace import Clock

SIZE = 12


def offset_up_to(sample, most):
    stride = sample.random.choice((0, 1, 2, 4))
    start = sample.random.randint(0, min(most, 4))
    if not stride or most - start < stride:
        return number(start), start
    index, value = sample.symbol(0, (most - start) // stride)
    return index * stride + start, value * stride + start


def random_access(sample):
    sort = Sort(sample.random.choice((1, 2, 4)), is_signed=sample.random.random() < 0.5)
    offset, value = offset_up_to(sample, SIZE - sort.size)
    return Access(ZERO, offset, sort, (offset.low, offset.high + sort.size)), value


def bytes_of(value, size):
    return list((value % (1 << 8 * size)).to_bytes(size, "little"))


def initial_content(sample):
    match sample.random.randrange(3):
        case 0:
            return Arbitrary(is_set=False), [None] * SIZE
        case 1:
            byte, value = sample.symbol(0, 255)
            return Repeated(byte), [value] * SIZE
    word, value = sample.symbol(-(2**31), 2**31 - 1)
    return Table({0: (2, number(-2)), 4: (4, word)}, SIZE), [254, 255, 0, 0, *bytes_of(value, 4), 0, 0, 0, 0]


def random_content(sample, depth):
    if depth == 0:
        return initial_content(sample)
    older, data = random_content(sample, depth - 1)
    kind = sample.random.choice(("write", "write", "write", "copy", "choice", "havoc"))
    if kind == "write":
        place, start = random_access(sample)
        term, value = sample.symbol(*place.sort.range)
        data[start : start + place.sort.size] = bytes_of(value, place.sort.size)
        return Write(older, place, term), data
    other, other_data = random_content(sample, depth // 2)
    if kind == "choice":
        condition, holds = sample.condition(0)
        return either_content(condition, older, other), data if holds else other_data
    if kind == "copy":
        (offset, start), (source, first), (length, count) = (offset_up_to(sample, SIZE // 2) for _ in range(3))
        data[start : start + count] = other_data[first : first + count]
        return Copy(older, ZERO, offset, length, Slice(other, ZERO, source)), data
    keeps_values = sample.random.random() < 0.5
    for index in range(3, 8):
        if other_data[index] is not None or not keeps_values:
            data[index] = other_data[index]
    return Havoc(older, (3, 8), number([*data, None].index(None, 3)), keeps_values=keeps_values), data


def test_the_true_bytes_are_possible_and_none_is_wrongly_said_to_have_a_value():
    for seed in range(100):
        sample = Sample(seed)
        content, data = random_content(sample, depth=seed % 5)
        facts = []
        for _ in range(6):
            access, start = random_access(sample)
            part = data[start : start + access.sort.size]
            if None in part:
                facts.append(terms.negation(content.is_set(access)))
            else:
                read = terms.wrapped(content.read(access), *Sort(access.sort.size).range)
                facts.append(terms.equal(read, int.from_bytes(bytes(part), "little")))
            if None in data[start:]:
                facts.append(terms.at_most(content.set_up_to(access.offset), data.index(None, start)))
        facts += [terms.equal(symbol, value) for symbol, value in sample.values.items()]
        with closing(Solver(Clock(60))) as solver:
            assert solver.ask(Path(), *facts) is Answer.POSSIBLE, seed
