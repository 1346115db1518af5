"""The same program in other words: with typedefs, with braces, with its operands swapped, and with temporaries."""

import tree_sitter_c
from tree_sitter import Language, Parser

TYPEDEFS = b"typedef int an_int; typedef char a_char; typedef long a_long; "
_NAMES = {b"int": b"an_int", b"char": b"a_char", b"long": b"a_long"}
_MIRRORED = {b"==": b"==", b"!=": b"!=", b"<": b">", b">": b"<", b"<=": b">=", b">=": b"<=", b"*": b"*", b"&": b"&"}
_BODIES = {"if_statement": "consequence", "while_statement": "body", "for_statement": "body"}


def respelled(text):
    """Every line keeps its number."""
    source = text.encode()

    def spelled(node):
        pieces, end = [], node.start_byte
        for child in node.children:
            own = spelled(child)
            if child == node.child_by_field_name(_BODIES.get(node.type, "none")):
                own = _with_other_braces(child, own)
            pieces += [source[end : child.start_byte], own]
            end = child.end_byte
        words = pieces[1::2]
        if node.type in ("primitive_type", "sized_type_specifier") and node.parent.type != "sized_type_specifier":
            return _NAMES.get(node.text, node.text)
        if node.type == "binary_expression" and words[1] in _MIRRORED:
            return b"((%s) %s (%s))" % (words[2], _MIRRORED[words[1]], words[0])
        if node.type == "expression_statement" and node.children[0].type == "assignment_expression":
            target, operator, value = map(spelled, node.children[0].children)
            return b"{ __auto_type a_value = %s; %s %s a_value; }" % (value, target, operator)
        return b"".join([*pieces, source[end : node.end_byte]])

    root = Parser(Language(tree_sitter_c.language())).parse(source).root_node
    return (b"%s\n#line 1\n%s" % (TYPEDEFS, spelled(root))).decode()


def _with_other_braces(body, text):
    if body.type != "compound_statement":
        return b"{ %s }" % text
    is_single = body.named_child_count == 1 and body.named_children[0].type == "expression_statement"
    return text[1:-1] if is_single else text
