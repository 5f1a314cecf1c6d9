//! Text as the input and output of commands, and diagnostics that point into it.

use std::fs;

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::shapewright;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_model_survives_the_way_through_text,
        errors_point_into_the_text_of_either_form,
        a_syntax_error_gives_its_place_and_no_control_characters,
        elided_weights_can_be_checked_but_not_written,
    ]
}

fn folder_with(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.mlir"), text).unwrap();
    folder
}

const WEIGHTED: &str = r#"func.func @f(%x: tensor<batch x 1 x f32> {onnx.name = "in/put"}) {
  %w = onnx.Constant dense<0.5> : tensor<5000xf32>
  %y = "onnx.Add"(%x, %w)
  return %y
}"#;

fn a_model_survives_the_way_through_text() {
    let folder = folder_with(WEIGHTED);
    let steps = [("infer", "m.mlir", "a.onnx"), ("print", "a.onnx", "a.mlir"), ("print", "a.mlir", "b.onnx")];
    for (command, from, to) in steps {
        let outcome = shapewright(folder.path(), [command, from, "-o", to]);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    }
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    assert!(read("a.onnx") == read("b.onnx"));
    assert_eq!(read("a.mlir.data").len(), 20_000);
    assert!(String::from_utf8(read("a.mlir")).unwrap().contains("-> tensor<?x5000xf32> // [batch, 5000]\n"));
}

fn errors_point_into_the_text_of_either_form() {
    let folder = folder_with(
        "// Sizes differ.\nfunc.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {\n\n  %sum = \"onnx.Add\"(%a, %b)\n  return %sum\n}",
    );
    assert_eq!(shapewright(folder.path(), ["print", "m.mlir", "-o", "m.onnx"]).status, Some(1));
    let printed = shapewright(folder.path(), ["print", "m.onnx"]).stdout;
    assert!(printed.lines().nth(2).unwrap().contains("%sum = "), "{printed}");
    for (name, place) in [("m.mlir", "--> m.mlir:4:"), ("m.onnx", "--> m.onnx (as printed):3:")] {
        let outcome = shapewright(folder.path(), ["check", name]);
        assert_eq!(outcome.status, Some(1));
        for part in [place, "%sum = \"onnx.Add\"(%a, %b)\n", "^^"] {
            assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
        }
    }
}

fn a_syntax_error_gives_its_place_and_no_control_characters() {
    let folder =
        folder_with("func.func @f() {\r\n  %y = \"onnx.Neg\"(%x %z) // \u{1b}[2J\u{9b}\u{202e}\r\n}");
    let outcome = shapewright(folder.path(), ["check", "m.mlir", "--json"]);
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.stderr.starts_with("error: expected `,` or `)`, found `%z`\n --> m.mlir:2:22\n"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.stderr.is_ascii() && !outcome.stderr.contains('\u{1b}'));
    assert!(outcome.stdout.contains("\"line\": 2") && outcome.stdout.contains("\"column\": 22"));
}

fn elided_weights_can_be_checked_but_not_written() {
    let folder = folder_with(WEIGHTED);
    let screen = shapewright(folder.path(), ["print", "m.mlir"]).stdout;
    assert!(screen.contains("dense_resource<__elided__>"));
    fs::write(folder.path().join("screen.mlir"), &screen).unwrap();
    assert_eq!(shapewright(folder.path(), ["print", "screen.mlir"]).stdout, screen);
    let outcome = shapewright(folder.path(), ["infer", "screen.mlir", "-o", "out.onnx"]);
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("left out of the text"),
        "{}",
        outcome.stderr
    );
    assert!(!folder.path().join("out.onnx").exists());
}
