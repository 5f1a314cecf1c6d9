"""The report, in headless Chromium."""

import shutil

import onnx
import pytest
from onnx import TensorProto, helper
from playwright.sync_api import sync_playwright
from test_cost import FIGURES, Net, cost  # noqa: F401

HOSTILE = ["</script><b>", "<!--<script>", '"><img src=x onerror=alert(1)>', "__proto__", "{data}\u2028${x}"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("there is no Chromium on PATH, so the report is not tested in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def report(browser, shapewright, tmp_path):
    """Opens the report on these models. The test fails if the page logs an error or loads anything."""
    page, problems, file = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url != file.as_uri() and problems.append(request.url))

    def open_report(*arguments, status=0):
        shapewright("report", *arguments, "-o", file, status=status)
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def total(page, name):
    return int(page.inner_text(f"#{name.removesuffix('_activation_bytes')} small").replace(",", ""))


def small_network(folder, layers=2):
    net = Net()
    x = net.input(["batch", 4, "length"])
    for layer in range(layers):
        x = net("Conv", x, net.weight(4, 4, 3), strides=[2], name=f"/body/layer.{layer}/conv/Conv")
        x = net("Relu", x, name=f"/body/layer.{layer}/act/Relu")
    folder.mkdir(exist_ok=True)
    return net.save(folder)


def test_a_changed_dimension_changes_the_totals(report, cost, tmp_path):  # noqa: F811
    model = small_network(tmp_path)
    page, seen = report(model), set()
    for batch, length in [(1, 128), (3, 128), (3, 41)]:
        page.fill("[name=batch]", str(batch))
        page.fill("[name=length]", str(length))
        fixed = cost(model, batch=batch, length=length)
        assert [total(page, name) for name in FIGURES] == [fixed[name] for name in FIGURES]
        assert page.evaluate("Chart.getChart('modules').data.datasets[0].data.reduce((a, b) => a + b)") == fixed["macs"]
        seen.add(fixed["macs"])
    assert len(seen) == 3 and page.is_hidden("#violations")
    page.fill("[name=length]", "4")
    assert "length >= 7" in page.inner_text("#violations")


def test_nodes_are_searched_and_linked(report, tmp_path):
    page = report(small_network(tmp_path))
    page.fill("#search", "relu layer.0")
    assert page.inner_text("#page-note") == "1–1 of 1"
    page.click("#node-table td a")
    assert page.locator("#detail a").all_inner_texts() == ["/body/layer.0/conv/Conv", "/body/layer.1/conv/Conv"]
    assert "[1, 4, 63]" in page.inner_text("#detail")
    page.click("#detail a >> nth=1")
    assert page.inner_text("#detail h2") == "Conv /body/layer.1/conv/Conv"


def test_the_charts_lead_to_modules_and_nodes(report, tmp_path):
    page = report(small_network(tmp_path, layers=3))
    page.select_option("#measure", label="Bytes moved")
    page.check("#merge")
    assert page.evaluate("Chart.getChart('modules').data.labels") == ["conv", "act"]
    page.uncheck("#merge")
    position = page.evaluate("Chart.getChart('modules').getDatasetMeta(0).data.at(-1).getCenterPoint()")
    page.click("#modules", position=position)
    page.wait_for_selector("#trail a:text-is('layer.2')")
    page.click("#memory")
    page.wait_for_selector("#detail h2")


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(report, tmp_path, name):
    nodes = [
        helper.make_node("Relu", [name], ["y"], name),
        helper.make_node(name, ["y"], ["z"], f"/{name}/n", domain=name),
    ]
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [name])]
    graph = helper.make_graph(nodes, name, inputs, [helper.make_empty_tensor_value_info("z")])
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(name, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), model := tmp_path / "<b>.onnx")
    page = report(model, model)
    page.click("#node-table td a")
    assert page.text_content("#node-table td a") == page.text_content("#sizes code") == name
    assert name in page.text_content("#diagnostics") and name in page.text_content("#interface")
    assert page.locator("b, img").count() == 0 and page.locator("script").count() == 3
    assert "unknown" in page.inner_text("#bytes_moved")


def test_two_models_show_what_changed(report, tmp_path):
    page = report(small_network(tmp_path / "old", layers=3), small_network(tmp_path / "new", layers=2))
    changes = page.inner_text("#changes")
    assert "2 removed, 0 added, 0 changed" in changes and "Conv 3 → 2" in changes and "length >= 15" in changes
    assert "▼ 33.3% was 144" in page.inner_text("#parameters")
    page.select_option("#which", index=0)
    page.fill("#search", "removed")
    assert page.inner_text("#page-note") == "1–2 of 2"


def test_an_invalid_model_gets_a_page_that_says_why(report, tmp_path):
    net = Net()
    net("MatMul", net.input(["s", 3]), net.weight(4, 4), name="product")
    page = report(net.save(tmp_path), status=1)
    assert page.inner_text("#verdict") == "Invalid" and "MatMul `product`" in page.inner_text("#diagnostics")
    assert page.inner_text("#macs strong") == "unknown"


def test_a_large_model_makes_a_small_document(report, tmp_path):
    net = Net()
    x = net.input(["s", 4])
    for index in range(10_000):
        x = net("Relu", x, name=f"/block.{index}/Relu")
    page = report(net.save(tmp_path))
    page.fill("[name=s]", "3")
    assert total(page, "operations") == 10_000 * 12
    assert page.locator("*").count() < 1000
    page.fill("#search", "block.9999/")
    assert page.inner_text("#page-note") == "1–1 of 1"


def test_the_page_never_replaces_the_model(shapewright, tmp_path):
    model = small_network(tmp_path)
    assert "would replace" in shapewright("report", model, "-o", model, status=2).stderr
    assert onnx.load(model).graph.node
