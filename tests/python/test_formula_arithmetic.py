"""Random arithmetic on sizes: each formula that we state must give what ONNX Runtime computes."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from reference import evaluate, session, stated_shapes

INT, FLOAT, BOOL = TensorProto.INT64, TensorProto.FLOAT, TensorProto.BOOL
NUMBERS = {INT: np.int64([-3, -1, 0, 1, 2, 5]), FLOAT: np.float32([-2, -0.5, 0, 0.1, 0.25, 1, 1.5, 3])}
# Keeps negative results within what a size can be.
OFFSET = 10**6


class Program:
    """Nodes on vectors of two elements, which start from the shape of the input."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes = []
        self.shape = self.add("Shape", "x")

    def add(self, op, *operands, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, operands, [name], **attributes))
        return name

    def constant(self, values):
        return self.add("Constant", value=numpy_helper.from_array(np.asarray(values)))

    def truth(self, depth):
        pick = self.random.choice
        elem = pick([INT, FLOAT])
        if depth > 1 and pick([True, False]):
            return self.add(pick(["And", "Or", "Xor"]), self.add("Not", self.truth(depth - 1)), self.truth(depth - 1))
        op = pick(["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Cast"])
        if op == "Cast":
            return self.add(op, self.number(elem, depth - 1), to=BOOL)
        return self.add(op, self.number(elem, depth - 1), self.operand(elem, depth - 1))

    def operand(self, elem, depth):
        return (
            self.number(elem, depth) if self.random.random() < 0.4 else self.constant(self.random.choice(NUMBERS[elem]))
        )

    def number(self, elem, depth):
        if depth <= 0:
            return self.add("Cast", self.shape, to=elem)
        pick = self.random.choice
        kind = pick(["binary", "binary", "divide", "unary", "cast", "where", "reduce", "scan"])
        x = self.number(pick([INT, FLOAT]) if kind == "cast" else elem, depth - 1)
        if kind == "binary":
            return self.add(pick(["Add", "Sub", "Mul", "Min", "Max"]), x, self.operand(elem, depth - 1))
        if kind == "divide":
            divisor = self.constant(pick([number for number in NUMBERS[elem] if number]))
            fmod = int(elem == FLOAT or pick([True, False]))
            return self.add("Div", x, divisor) if pick([True, False]) else self.add("Mod", x, divisor, fmod=fmod)
        if kind == "unary":
            return self.add(pick(["Neg", "Abs", "Sign"] + ["Floor", "Ceil", "Round", "Relu"] * (elem == FLOAT)), x)
        if kind == "where":
            return self.add("Where", self.truth(depth - 1), x, self.operand(elem, depth - 1))
        if kind == "reduce":
            reduced = self.add(pick(["ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"]), x)
            return self.add("Concat", reduced, reduced, axis=0)
        if kind == "scan":
            return self.add("CumSum", x, self.constant(np.int64(0)), exclusive=pick([0, 1]), reverse=pick([0, 1]))
        return self.add("Cast", x, to=elem)

    def model(self, outputs):
        x = helper.make_tensor_value_info("x", FLOAT, ["a", "b"])
        graph = helper.make_graph(self.nodes, "program", [x], map(helper.make_empty_tensor_value_info, outputs))
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


@pytest.mark.parametrize("seed", range(20))
def test_formulas_hold_at_every_size(shapewright, tmp_path, seed):
    program = Program(seed)
    numbers = [program.number(program.random.choice([INT, FLOAT]), 3) for _ in range(30)]
    sizes = [
        program.add("Add", program.add("Cast", number, to=INT), program.constant(np.int64(OFFSET)))
        for number in numbers
    ]
    runtime = session(program.model(sizes))
    shaped = [program.add("ConstantOfShape", size) for size in sizes]
    onnx.save(program.model(shaped), tmp_path / "model.onnx")
    shapewright("infer", tmp_path / "model.onnx", "-o", tmp_path / "inferred.onnx")
    stated = stated_shapes(onnx.load(tmp_path / "inferred.onnx"))

    compared = 0
    for a, b in [(0, 0), (0, 3), (1, 1), (1, 2), (5, 0), (4, 7), (6, 5)]:
        for name, actual in zip(shaped, runtime.run(None, {"x": np.zeros((a, b), np.float32)}), strict=True):
            for formula, size in zip(stated[name], actual, strict=True):
                value = evaluate(formula, {"a": a, "b": b})
                assert value in (None, size), f"{name}: {formula} at {a=}, {b=}"
                compared += value is not None
    assert compared > 100
