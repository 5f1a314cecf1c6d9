"""Evaluates the formulas that the tools write as dimension names, in any of their spellings."""

import ast
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "mod": operator.mod,
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "sign": lambda x: (x > 0) - (x < 0),
    "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1),
}


@cache
def parse(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body


def evaluate(text: str, sizes: dict[str, int]) -> Fraction | None:
    """Gives None if the text is no formula over `sizes`."""

    def value(node: ast.expr) -> Fraction:
        match node:
            case ast.Constant(value=int() | float() as number):
                return Fraction(str(number))
            case ast.Name(id=name):
                return Fraction(sizes[name])
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return Fraction(OPERATORS[type(op)](value(left), value(right)))
            case ast.Call(func=ast.Name(id=name), args=args):
                return Fraction(FUNCTIONS[name.lower()](*map(value, args)))
        raise KeyError(node)

    try:
        return value(parse(text))
    except (KeyError, SyntaxError, ZeroDivisionError, RecursionError):
        return None
