"""The words in the names of C, by which a harness guesses at conventions."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: A function with one of these makes an object, or gives one its first state.
MAKING = _words("init initialize initialise new create make alloc open setup begin start mount construct build from")
#: So does one with one of these, if no other does.
RESETTING = _words("reset clear prepare boot zero empty load parse")
#: A function with one of these gives a library something that it needs.
SETTING = _words("set register config configure attach install bind load use select enable")
#: A function with one of these may well end the program.
FAILING = _words("error fail fatal panic abort die assert")
#: A function with one of these undoes an initialisation.
SHUTTING_DOWN = _words("deinit uninit shutdown close free destroy cleanup fini terminate teardown exit unmount dispose")
#: After a function with one of these, no caller may be meant to go on.
STOPPING = SHUTTING_DOWN | _words("end term finish stop done quit")
#: Nor after one with these, if it frees something. Otherwise it may only remove an element.
ENDING = STOPPING | _words("delete del release unref drop")
#: A function with one of these is the second of a pair.
CLOSING = ENDING | _words("exit leave unlock")
#: A number with one of these comes from an earlier call.
HANDLES = _words("handle hnd fd mark token")
#: A pointer with one of these is the caller's own object, and no buffer.
CONTEXTS = _words("ctx context user opaque arg ud userdata allocator self handle priv private cookie state obj")
#: A number with one of these counts bytes, if it stands beside untyped memory.
OF_BYTES = _words("len length size sz bytes nbytes total")


def words_of(name: str) -> list[str]:
    """In lower case, as `topic`, `name` and `len` for `pTopicName_len`, after the `p`."""
    return [word.lower() for word in _WORD.findall(name)]


def has_word(name: str, words: frozenset[str]) -> bool:
    """Old C runs words together, as in `sdsfree`, so a long word may also end the name."""
    own = words_of(name)
    return any(word in words for word in own) or (
        bool(own) and any(len(word) > 3 and own[-1].endswith(word) for word in words)
    )


def stem_of(name: str) -> tuple[str, ...]:
    """Without the words that only say that it is a pointer or a number, as the `p` of `pBuffer`."""
    return tuple(word for word in words_of(name) if word not in ("p", "ptr", "pp", "u", "ux", "x", "pv", "pc", "puc"))
