"""Grows a graph step by step. It knows each size at a few samples, at which the graph is valid."""

import math
import operator
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

SAMPLES = {"a": (2, 5, 3), "b": (4, 6, 10), "c": (7, 3, 8)}
MAX_ELEMENTS = 20_000
STEPS = []


def step(weight):
    """Registers a function from the builder and a tensor to a new tensor, or to None if it does not apply."""
    return lambda function: STEPS.extend([function] * weight) or function


class Size(tuple):
    """A size at each of the samples."""

    @staticmethod
    def of(size):
        return size if isinstance(size, Size) else Size([size] * 3)

    def map(self, function, other):
        return Size(map(function, self, Size.of(other)))

    def __add__(self, other):
        return self.map(operator.add, other)

    def __sub__(self, other):
        return self.map(operator.sub, other)

    def __mul__(self, other):
        return self.map(operator.mul, other)

    def __floordiv__(self, other):
        return self.map(operator.floordiv, other)

    @property
    def fixed(self):
        return self[0] if len(set(self)) == 1 else None


ONE = Size.of(1)


def product(shape):
    return math.prod(shape, start=ONE)


@dataclass
class Tensor:
    """A float tensor. It is `exact` if no rounding has touched it, so that comparing it is safe."""

    name: str
    shape: list
    exact: bool = False

    def __post_init__(self):
        self.shape = [Size.of(size) for size in self.shape]
        self.rank = len(self.shape)

    def moved(self, name, shape=None):
        return Tensor(name, self.shape if shape is None else shape, self.exact)

    def resized(self, axis, size):
        return [*self.shape[:axis], Size.of(size), *self.shape[axis + 1 :]]


class Builder:
    def __init__(self, seed):
        self.rng, self.values = random.Random(seed), np.random.default_rng(seed)
        self.pick = self.rng.choice
        self.opset = self.pick([11, 12, 13, 14, 15, 17, 17, 18, 19, 20, 21, 23])
        self.inputs, self.initializers, self.functions, self.nodes, self.tensors = [], [], [], [], []
        self.count = self.depth = 0
        # Each model favours a few steps, so that they meet each other.
        self.steps = STEPS + self.rng.sample(STEPS, 3) * self.pick([0, 15, 40])

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def node(self, op, *inputs, results=None, **attributes):
        """Gives the name of the result, or a list of `results` names."""
        outputs = [self.name(op.lower()) for _ in range(results or 1)]
        names = [operand.name if isinstance(operand, Tensor) else operand for operand in inputs]
        self.nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs if results else outputs[0]

    def with_list(self, op, data, name, values, since=13, **attributes):
        """An operator whose attribute `name` became an operand in opset `since`."""
        if self.opset < since:
            return self.node(op, data, **{name: values}, **attributes)
        return self.node(op, data, self.ints(values), **attributes)

    def constant(self, values, dtype=np.float32):
        tensor = numpy_helper.from_array(np.asarray(values, dtype), self.name("k"))
        if self.chance(0.3):
            return self.node("Constant", value=tensor)
        self.initializers.append(tensor)
        return tensor.name

    def ints(self, values):
        return self.constant(values, np.int64)

    def weight(self, *shape):
        return self.constant(self.values.integers(-8, 9, shape) / 8)

    def input(self, shape):
        """A new input, if each size is fixed or has a name."""
        names = {Size(sizes): name for name, sizes in SAMPLES.items()}
        dims = [names.get(size, size.fixed) for size in shape]
        if None in dims:
            return None
        self.inputs.append(helper.make_tensor_value_info(self.name("x"), TensorProto.FLOAT, dims))
        return Tensor(self.inputs[-1].name, shape, exact=True)

    def signed(self, axis, rank):
        return axis - rank if self.chance(0.3) else axis

    def axis(self, x):
        return self.rng.randrange(x.rank)

    def axes(self, rank, most=2):
        return self.rng.sample(range(rank), self.rng.randint(1, min(rank, most)))

    def scalar_size(self, size, near):
        """An int64 scalar that holds `size`, read from `near` or from another tensor that has it."""
        places = [(x, axis) for x in [near, *self.tensors] for axis in range(x.rank) if x.shape[axis] == size]
        if size.fixed is not None and (not places or self.chance(0.8)):
            return self.ints(size.fixed)
        x, axis = self.pick(places)
        read = self.node("Gather", self.node("Shape", x), self.ints(self.signed(axis, x.rank)))
        if self.chance(0.1):
            read = self.node("Cast", read, to=self.pick([TensorProto.INT32, TensorProto.FLOAT]))
            read = self.node("Cast", read, to=TensorProto.INT64)
        return read

    def vector(self, entries, near):
        """A 1-D int64 tensor of numbers, sizes and names of scalars."""

        def part(entry):
            if isinstance(entry, int):
                return self.ints([entry])
            if entry in near.shape and self.chance(0.3):
                axis = near.shape.index(entry)
                if self.opset >= 15 and self.chance():
                    return self.node("Shape", near, start=axis, end=axis + 1)
                return self.node("Slice", self.node("Shape", near), self.ints([axis]), self.ints([axis + 1]))
            scalar = entry if isinstance(entry, str) else self.scalar_size(entry, near)
            if self.chance(0.2):
                return self.node("Reshape", scalar, self.ints([-1]))
            return self.with_list("Unsqueeze", scalar, "axes", [0])

        numbers = [entry.fixed if isinstance(entry, Size) else entry for entry in entries]
        if all(isinstance(number, int) for number in numbers) and (not entries or self.chance(0.8)):
            return self.ints(numbers)
        return self.node("Concat", *map(part, entries), axis=0)

    def like(self, shape, near):
        """A tensor of this shape: one that there is, an input, a weight or a filled one."""
        found = [x for x in self.tensors if x.shape == shape]
        if found and self.chance(0.6):
            return self.pick(found)
        if all(size.fixed is not None for size in shape) and self.chance(0.7):
            return Tensor(self.weight(*(size.fixed for size in shape)), shape, exact=True)
        if self.chance(0.7) and (new := self.input(shape)):
            return new
        fill = numpy_helper.from_array(np.array([self.pick([0, 1, 0.5])], np.float32))
        return Tensor(self.node("ConstantOfShape", self.vector(shape, near), value=fill), shape, exact=True)

    def apply(self, x, accept=lambda _: True):
        """One step from `x`. What a step that does not apply has built is taken back."""
        for _ in range(40):
            lists = [self.nodes, self.initializers, self.inputs, self.functions]
            marks = list(map(len, lists))
            y = self.pick(self.steps)(self, x)
            if y and y.rank <= 5 and max(product(y.shape)) <= MAX_ELEMENTS and accept(y):
                self.tensors.append(y)
                return y
            for items, mark in zip(lists, marks, strict=True):
                del items[mark:]
        return x

    @contextmanager
    def scope(self):
        """Collects the nodes of a subgraph. Gives the function that makes it from its inputs and outputs."""
        outer = self.nodes, self.initializers, self.tensors
        self.nodes, self.initializers, self.tensors = [], [], list(self.tensors)
        self.depth += 1

        def graph(inputs, outputs):
            ports = []
            for value, kind in outputs:
                name = value.name if isinstance(value, Tensor) else value
                is_free = any(name in node.output for node in self.nodes) and all(name != port.name for port in ports)
                ports.append(helper.make_value_info(name if is_free else self.node("Identity", name), kind))
            inputs = [helper.make_value_info(*entry) for entry in inputs]
            return helper.make_graph(self.nodes, self.name("graph"), inputs, ports, self.initializers)

        yield graph
        self.depth -= 1
        self.nodes, self.initializers, self.tensors = outer

    def model(self):
        sizes = [*map(Size, SAMPLES.values())] * 2 + [*map(Size.of, [1, 1, 2, 3, 4, 6])]
        for _ in range(self.pick([1, 1, 2])):
            shape = self.rng.sample(sizes, self.pick([1, 2, 2, 3, 3, 4, 4]))
            if len(shape) == 4 and self.chance(0.7):
                shape[1] = Size.of(self.pick([2, 4]))
            self.tensors.append(self.input(shape))
        first, consumed = len(self.tensors), set()
        for _ in range(self.rng.randint(2, 12)):
            x = self.tensors[-1] if self.chance(0.85) else self.pick(self.tensors)
            if self.apply(x) is not x:
                consumed.add(x.name)
        results = [x for x in self.tensors[first:] if x.name not in consumed or self.chance(0.08)]
        results = {x.name: x.rank for x in results or self.tensors[-1:]}
        outputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank) for name, rank in results.items()
        ]
        graph = helper.make_graph(self.nodes, "random", self.inputs, outputs, self.initializers)
        imports = [helper.make_opsetid("", self.opset), helper.make_opsetid("local", 1)]
        return helper.make_model(graph, opset_imports=imports, functions=self.functions, ir_version=10)
