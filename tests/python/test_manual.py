"""The examples, tables and links of the README and of docs/."""

import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import manual_files
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TIME = re.compile(r"\b\d+(\.\d+)? m?s\b")
# These install, build, test or measure the project. All that is checked is that their files exist.
TOOLS = re.compile(r"([A-Z_]+=\S+ )*(cargo|pip|maturin|python3?|\.|scripts/\S+|bench/\S+)( |$)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(name):
    return (ROOT / name).read_text()


def arguments_of(line):
    """Those of a `shapewright` command, without its comment or redirection."""
    program, *words = shlex.split(line, comments=True)
    assert program == "shapewright", line
    return words[: words.index(">")] if ">" in words else words


def run_script(shapewright, script):
    for line in script.replace("\\\n", "").replace("cargo run --release --", "shapewright").splitlines():
        if TOOLS.match(line):
            for path in re.findall(r"(?<!\S)(?:bench|crates|fuzz|scripts)/\S+", line):
                assert (ROOT / path).exists(), line
        elif line and not line.startswith("#"):
            shapewright(*arguments_of(line))


def run_transcript(shapewright, transcript):
    for entry in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        done = shapewright(*arguments_of(line), status=None)
        assert done.returncode in ((1, 2) if shown.startswith("error:") else (0,)), done.stderr
        shown, printed = (TIME.sub("TIME", text).strip() for text in (shown, done.stderr + done.stdout))
        shown = re.sub(r"\n?^ *\.\.\.$\n?", "...", shown, flags=re.MULTILINE)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{line}\n{printed}"


def save_model(shapewright, text):
    """A block that starts with a file's name is there for the examples after it, and may be invalid on purpose."""
    named = re.match(r"// (\S+\.mlir)\n", text)
    path = Path(named[1] if named else "block.mlir")
    path.write_text(text)
    assert "func.func" in shapewright("print", path, status=None if named else 0).stdout


def check_rust(page, code):
    """Rust is either a doctest of the crate, or an excerpt from the file that its first line names."""
    if f'docs/{page.name}")]' not in read("crates/shapewright/src/lib.rs"):
        heading, _, excerpt = code.partition("\n")
        assert excerpt in read(heading.removeprefix("// "))


@each_page
def test_examples(page, shapewright, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    names = manual_files.provide(page.name)
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            run_script(shapewright, code)
        elif language == "console":
            run_transcript(shapewright, code)
        elif language == "mlir":
            save_model(shapewright, code)
        elif language == "python":
            exec(code, names)  # noqa: S102
        elif language == "rust":
            check_rust(page, code)
        else:
            assert language == "text", f"this block has no language that is run, and is not marked as text:\n{code}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in read("README.md")] == []


def test_the_table_of_rewrites_is_the_commands(shapewright):
    listed = json.loads(shapewright("simplify", "--list-rewrites", "--json").stdout)
    rows = re.findall(
        r"^\| `(.*?)` \| (.*) \|$", read("docs/rewrites.md").partition("## All rewrites")[2], re.MULTILINE
    )
    assert dict(rows) == {rewrite["name"]: rewrite["summary"] for rewrite in listed}


def test_every_command_and_option_is_described(shapewright):
    page, options = read("docs/commands.md"), {"--help", "--version"}
    for command in set(re.findall(r"^  ([a-z]+)  ", shapewright("--help").stdout, re.MULTILINE)) - {"help"}:
        assert f"| `{command} " in page
        options.update(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", shapewright(command, "--help").stdout, re.MULTILINE))
    own, borrowed = (set(re.findall(r"--[a-z][\w-]*", text)) for text in (page, read("docs/switching.md")))
    assert options - borrowed <= own <= options


def test_the_changelog_has_the_version_of_the_text_form(shapewright, tmp_path):
    shapewright("print", ROOT / "examples/attention.mlir", "-o", tmp_path / "stored.mlir")
    version = re.search(r"onnx\.text_version = (\d+)", (tmp_path / "stored.mlir").read_text())[1]
    assert f"is at version {version}." in read("CHANGELOG.md")
