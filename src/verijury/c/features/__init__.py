"""The structure of a program, for learning: counted features and kinds of syntax node.

No verdict rests on these counts, and they are approximate. But stored models depend on their exact values.
"""
