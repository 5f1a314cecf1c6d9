"""Random loops: what `check` states holds wherever ONNX Runtime runs, and `run` gives the same."""

import itertools
import json
import random

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from reference import evaluate, session

CONSTANTS = "int64 zero = {0}, int64 two = {2}, int64[1] at0 = {0}, int64[1] at1 = {1}, int64[1] far = {99999}"


class Loops:
    def __init__(self, seed):
        self.rng, self.ids = random.Random(seed), itertools.count()

    def step(self, out, a, b, turn, depth):
        """Nodes that make the vector `out` from the vectors `a` and `b`."""
        if depth < 2 and self.rng.random() < 0.12:
            return self.loop([out, f"{out}_b", f"{out}_c", f"{out}_s"], a, b, depth + 1)
        return self.rng.choice(
            [
                f"{out} = Identity({a})",
                f"{out} = Neg({b})",
                f"{out} = Concat <axis = 0> ({a}, x)",
                f"{out} = Concat <axis = 0> ({a}, {b})",
                f"{out} = Add({a}, {self.rng.choice([b, 'y'])})",
                f"{out} = Slice({a}, at1, far)",
                f"{out} = Slice({a}, at0, at1)",
                f"{out}_i = Unsqueeze({turn}, at0) {out} = Slice(y, at0, {out}_i)",
                f"{out}_p = Greater({a}, nought) {out} = Compress({a}, {out}_p)",
            ]
        )

    def loop(self, results, a, b, depth=0):
        """A loop that carries two vectors, a counter and a sequence."""
        p = f"l{next(self.ids)}_"
        limit, cond = self.rng.choice(
            [
                (self.rng.choice(["n", "m", "two", "zero"]), f"{p}go2 = Identity({p}go)"),
                (self.rng.choice(["n", '""']), f"{p}go2 = Less({p}c2, m)"),
                ("two", f"{p}len = Size({p}a2) {p}go2 = Less({p}len, m)"),
                ('""', f"{p}go2 = LessOrEqual({p}i, n)"),
            ]
        )
        return f"""
            {p}enter = {self.rng.choice(["Less(zero, two)", "Less(zero, m)", "Less(n, m)"])}
            {p}empty = SequenceEmpty()
            {", ".join(results)} = Loop({limit}, {p}enter, {a}, {b}, zero, {p}empty) <body = {p}body
                (int64 {p}i, bool {p}go, float[?] {p}a, float[?] {p}b, int64 {p}c, seq(float[?]) {p}s)
                => (bool {p}go2, float[?] {p}a2, float[?] {p}b2, int64 {p}c2, seq(float[?]) {p}s2) {{
                {self.step(p + "a2", p + "a", p + "b", p + "i", depth)}
                {self.step(p + "b2", p + "b", p + self.rng.choice(["a", "a2"]), p + "i", depth)}
                {p}c2 = Add({p}c, two)
                {p}s2 = SequenceInsert({p}s, {self.rng.choice([p + "a", p + "b2", "x"])})
                {cond}
            }}>"""

    def model(self):
        return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
            g (float[N] x, float[M] y) => (float[?] a, float[?] b, int64[?] counted, float[?] joined, float[?] first)
            <{CONSTANTS}, float nought = {{0}}> {{
                n = Size(x)
                m = Size(y)
                {self.loop(["a", "b", "c", "s"], "x", self.rng.choice("xy"))}
                counted = Range(zero, c, two)
                all = SequenceInsert(s, x)
                joined = ConcatFromSequence <axis = 0> (all)
                first = SequenceAt(all, zero)
            }}""")


@pytest.mark.parametrize("seed", range(60))
def test_a_random_loop(shapewright, tmp_path, seed):
    model, path = Loops(seed).model(), tmp_path / "model.onnx"
    onnx.save(model, path)
    report, runtime = json.loads(shapewright("check", path, "--json").stdout), session(model)
    runs = 0
    for n, m in [(0, 0), (0, 2), (1, 0), (1, 1), (1, 3), (2, 2), (2, 1)]:
        sizes, inputs = {"N": n, "M": m}, {"x": np.arange(n, dtype="f4") + 1, "y": np.arange(m, dtype="f4") - 1}
        try:
            outputs = runtime.run(None, inputs)
        except (Fail, InvalidArgument, RuntimeException):
            continue
        runs += 1
        assert all(evaluate(required["condition"], sizes) for required in report["requires"])
        # One formula is one size, even if it holds unknowns.
        seen = {}
        for stated, actual in zip(report["outputs"], outputs, strict=True):
            (formula,) = stated["shape"]
            assert evaluate(formula, sizes) in (None, len(actual)), (stated, sizes)
            assert seen.setdefault(formula, len(actual)) == len(actual), (stated, sizes)
        np.savez(tmp_path / "in.npz", **inputs)
        shapewright("run", path, "-i", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
        for got, want in zip(np.load(tmp_path / "out.npz").values(), outputs, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)
    assert runs > 0


@pytest.mark.parametrize("limit", ["two", "n"])
def test_deeply_nested_loops_end(shapewright, tmp_path, limit):
    """Walking each body twice would take 2**24 steps."""
    depth = 24
    body = f"w{depth} = Concat <axis = 0> (v{depth}, v{depth})"
    for level in reversed(range(depth)):
        i, go, v, w = (f"{name}{level + 1}" for name in ("i", "go", "v", "w"))
        body = f"""w{level} = Loop({limit}, "", v{level})
            <body = b (int64 {i}, bool {go}, float[?] {v}) => (bool {go}_, float[?] {w}) {{
                {go}_ = Identity({go}) {body}
            }}>"""
    graph = f"g (float[3] v0, int64 n) => (float[?] w0) <int64 two = {{2}}> {{ {body} }}"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {graph}'), tmp_path / "model.onnx")
    (output,) = json.loads(shapewright("check", tmp_path / "model.onnx", "--json").stdout)["outputs"]
    assert output["element"] == "float32"
    assert all(evaluate(formula, {}) is None for formula in output["shape"] or [])
