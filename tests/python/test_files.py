"""Files that are not models, external data, and writes that are cut off."""

import gzip
import io
import json
import os
import pickle
import re
import resource
import signal
import struct
import unicodedata
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

WEIGHT = np.arange(4 * 8192, dtype=np.float32).reshape(4, 8192)


def product(weight=None):
    """A model from which `simplify` removes a node, so that what it writes differs."""
    text = "g (float[n, 4] x) => (float[n, 8192] y) { same = Identity(x)  y = MatMul(same, w) }"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {text}')
    model.graph.initializer.append(weight or numpy_helper.from_array(WEIGHT, "w"))
    return model


def stored_at(path, location, **place):
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=WEIGHT.shape, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **place}.items():
        weight.external_data.add(key=key, value=str(value))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(product(weight).SerializeToString())
    return path


def weight_of(path):
    return numpy_helper.to_array(onnx.load(path).graph.initializer[0])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def checkpoint():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


HEADER = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'
NOT_MODELS = {
    "is empty": b"",
    "cut short": product().SerializeToString()[:5000],
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "web page": b"\xef\xbb\xbf\n<!DOCTYPE html><html></html>",
    "PyTorch checkpoint": checkpoint(),
    "pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "safetensors": struct.pack("<Q", len(HEADER)) + HEADER + bytes(4),
    "gzip": gzip.compress(product().SerializeToString()),
    "GGUF": b"GGUF\x03\0\0\0" + bytes(16),
    "JSON": b'{"architectures": []}',
}


@pytest.mark.parametrize("kind", NOT_MODELS)
def test_a_file_that_is_no_model_is_named_for_what_it_is(shapewright, tmp_path, kind):
    path = tmp_path / "m.onnx"
    path.write_bytes(NOT_MODELS[kind])
    done = shapewright("simplify", "m.onnx", "-o", "out.onnx", "--json", status=1, cwd=tmp_path)
    assert kind in done.stderr and kind in json.loads(done.stdout)["diagnostics"][0]["message"]
    assert os.listdir(tmp_path) == ["m.onnx"]


def test_a_folder_or_a_missing_file_is_refused(shapewright, tmp_path):
    for path in (tmp_path, tmp_path / "absent.onnx"):
        assert str(path) in shapewright("check", path, status=1).stderr


@pytest.mark.parametrize(
    ("location", "place", "reason"),
    [
        ("../outside.bin", {}, "not a path within"),
        ("sub/../inside.bin", {}, "not a path within"),
        ("{folder}/inside.bin", {}, "not a path within"),
        ("leaves.bin", {}, "leads out of"),
        ("parent/outside.bin", {}, "leads out of"),
        ("absent.bin", {}, "cannot be opened"),
        ("sub", {}, "not a regular file"),
        ("inside.bin", {"offset": 4}, "which has only"),
        ("inside.bin", {"offset": 2**64 - 1}, "which has only"),
        ("inside.bin", {"offset": -4}, "as the offset"),
        ("inside.bin", {"length": 16}, "bytes"),
    ],
)
def test_external_data_stays_in_the_folder_and_in_its_file(shapewright, tmp_path, location, place, reason):
    folder = tmp_path / "model"
    (folder / "sub").mkdir(parents=True)
    for path in (tmp_path / "outside.bin", folder / "inside.bin"):
        WEIGHT.tofile(path)
    (folder / "leaves.bin").symlink_to("../outside.bin")
    (folder / "parent").symlink_to("..")
    path = stored_at(folder / "m.onnx", location.format(folder=folder), **place)
    for command in ("simplify", "print"):
        error = shapewright(command, path, "-o", tmp_path / "out.onnx", status=1).stderr
        assert "`w`" in error and reason in error
        assert not list(tmp_path.glob("out.onnx*"))


@pytest.mark.parametrize("location", ["sub/w.bin", "./sub/w.bin", "link.bin"])
def test_external_data_within_the_folder_opens(shapewright, tmp_path, location):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/w.bin").write_bytes(b"odd" + WEIGHT.tobytes())
    (tmp_path / "link.bin").symlink_to("sub/w.bin")
    shapewright("simplify", stored_at(tmp_path / "m.onnx", location, offset=3), "-o", tmp_path / "out.onnx")
    assert np.array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_the_hugging_face_cache_opens_and_its_blobs_stay_as_they_are(shapewright, tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    stored_at(blobs / "aa", "m.onnx.data")
    WEIGHT.tofile(blobs / "bb")
    model, data = snapshot / "m.onnx", snapshot / "m.onnx.data"
    model.symlink_to("../../blobs/aa")

    (tmp_path / "other/blobs").mkdir(parents=True)
    WEIGHT.tofile(tmp_path / "other/blobs/bb")
    data.symlink_to("../../other/blobs/bb")
    assert "leads out of" in shapewright("check", model, status=1).stderr

    data.unlink()
    data.symlink_to("../../blobs/bb")
    before = contents(blobs)
    for output in (tmp_path / "out.onnx", model):
        shapewright("simplify", model, "-o", output)
        assert np.array_equal(weight_of(output), WEIGHT) and contents(blobs) == before


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "disk full"])
@pytest.mark.parametrize("output", ["m.onnx", "existing.onnx", "new.onnx"])
@pytest.mark.parametrize("external", [False, True], ids=["one file", "external data"])
def test_a_write_that_is_cut_off_loses_nothing(shapewright, tmp_path, external, output, killed):
    model = product()
    # The model's file is longer than the data file, so that the write can end in either.
    model.doc_string = "." * 2 * WEIGHT.nbytes
    for name in ("m.onnx", "existing.onnx"):
        copy = onnx.ModelProto.FromString(model.SerializeToString())
        onnx.save(copy, tmp_path / name, save_as_external_data=external, location=f"{name}.data")
    before = contents(tmp_path)
    arguments = ("simplify", tmp_path / "m.onnx", "-o", tmp_path / output)

    for room in (0, WEIGHT.nbytes // 2, WEIGHT.nbytes * 3 // 2):
        # The write that passes this limit kills the process, or fails if the signal is ignored.
        def restrict(room=room):
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        done = shapewright(*arguments, status=-signal.SIGXFSZ if killed else 1, preexec_fn=restrict)
        after = contents(tmp_path)
        if killed:
            after = {name: data for name, data in after.items() if not name.startswith(".shapewright-")}
        else:
            assert "cannot write" in done.stderr and output in done.stderr
        assert after == before

    shapewright(*arguments)
    assert len(onnx.load(tmp_path / output).graph.node) == 1
    assert np.array_equal(weight_of(tmp_path / output), WEIGHT)


ACTIVE = "\x1b]0;title\x07\x1b[2J\r\x08\x7f\x9b\u202e\nforged line"


def hostile_names(valid):
    def name(stem):
        return stem + ACTIVE

    def tensor(stem, shape):
        return helper.make_tensor_value_info(name(stem), TensorProto.FLOAT, shape)

    nodes = [
        helper.make_node("Add", [name("x"), name("w")], [name("sum")], name("add")),
        helper.make_node("Add", [name("sum"), name("z")], [name("y")], name("again")),
        helper.make_node(name("Op"), [name("x")], [name("unused")], domain=name("domain"), **{name("key"): ACTIVE}),
    ]
    weight = numpy_helper.from_array(np.ones(3, np.float32), name("w"))
    inputs = [tensor("x", [name("rows"), name("columns")]), tensor("z", [3 if valid else 2])]
    graph = helper.make_graph(nodes, name("graph"), inputs, [tensor("y", [name("rows"), 7])], [weight], ACTIVE)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(name("domain"), 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets, producer_name=ACTIVE)


@pytest.mark.parametrize("valid", [True, False])
def test_no_command_prints_a_control_character_from_a_model(shapewright, tmp_path, valid):
    path = tmp_path / "m.onnx"
    onnx.save(hostile_names(valid), path)
    listed = shapewright("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = {line.split()[0]: [[]] for line in listed.splitlines() if line.split()[0] != "help"}
    commands["explain"] = [["y" + ACTIVE], ["y"]]
    commands["compare"] = [[path]]
    commands["check"] += [["--dim", "absent=1"], ["--shape", "absent:1"], ["--dim", f"columns{ACTIVE}=2"]]
    commands["print"] += [["--short"]]
    commands["simplify"] += [["--outputs", "absent"], ["--max-rewrites", "1"]]
    # Colours are forced so that nothing is stripped on the way, and ours are then taken out.
    forced = {"CLICOLOR_FORCE": "1"}
    for command, variants in commands.items():
        for flags in [*variants, *([*flags, "--json"] for flags in variants)]:
            done = shapewright(command, path, *flags, status=None, text=False, env=forced, cwd=tmp_path)
            shown = re.sub("\x1b\\[[0-9;]*m", "", (done.stdout + done.stderr).decode())
            assert done.returncode in (0, 1, 2) and shown
            active = {c for c in shown if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"}
            assert not active and "\nforged" not in shown, (command, flags, shown)
