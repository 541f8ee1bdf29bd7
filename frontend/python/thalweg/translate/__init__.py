"""Translating a Python function's syntax tree to the kernel language.

The translator walks the tree as Python would run it. What Python knows, Python computes. What only the kernel will know
is an Expr, and each operation on one writes a line. Nothing is analysed or optimised here.
"""
