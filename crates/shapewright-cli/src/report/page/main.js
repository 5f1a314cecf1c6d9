// Puts the page together. With two models it is about the second, and compares that with the first.

const MAX_DIAGNOSTICS = 100;
const LARGEST_SLIDER_POWER = 14;

const models = JSON.parse(byId("data").textContent).map((data) => new Model(data));
const model = models.at(-1);
const earlier = models.at(-2);
for (const each of models) each.label = earlier?.name === model.name ? each.path : each.name;

const freeSizes = new Map(models.flatMap((each) => each.sizes).map((size) => [size.name, size]));
const sizes = new Map([...freeSizes.values()].map(({ name, value }) => [name, value]));
for (const each of models) each.resize(sizes);

const nodeTable = new NodeTable(models);
const views = [new ModuleChart(models), new MemoryChart(models, (...choice) => nodeTable.select(...choice)), nodeTable];
const nodeNamed = (name, owner = model) =>
  owner.byName.has(name) ? nodeTable.link(owner.byName.get(name), owner) : name;

function showHeader() {
  document.title = byId("title").textContent = models.map((each) => each.label).join(" → ");
  const counts = [earlier && exact(earlier.nodes.length), plural(model.nodes.length, "node")]
    .filter(Boolean)
    .join(" → ");
  const ports = [plural(model.inputs.length, "input"), plural(model.outputs.length, "output")];
  byId("subtitle").textContent = [counts, ...ports, model.opset && `opset ${model.opset}`].filter(Boolean).join(" · ");
  const valid = models.every((each) => each.valid);
  Object.assign(byId("verdict"), { textContent: valid ? "Valid" : "Invalid", className: valid ? "good" : "bad" });
}

function showControls() {
  const setters = new Map();
  const change = (name, value) => {
    setters.get(name)(value);
    // A size that is named as a sum of others follows them, until it is set itself.
    for (const { name: sum, summands } of freeSizes.values()) {
      if (summands?.includes(name))
        setters.get(sum)(OPERATORS.sum(summands.map((part) => sizes.get(part) ?? Number(part))));
    }
    update();
  };
  for (const { name, value, turnsOf } of freeSizes.values()) {
    const field = element("input", { type: "number", name, min: 0, step: 1, required: true });
    const slider = element("input", {
      type: "range",
      min: 0,
      max: LARGEST_SLIDER_POWER,
      ariaLabel: `${name} in powers of two`,
    });
    setters.set(name, (size) => {
      sizes.set(name, size);
      if (field.valueAsNumber !== size) field.value = size;
      slider.value = Math.log2(Math.max(size, 1));
    });
    setters.get(name)(value);
    field.oninput = () => field.validity.valid && change(name, field.valueAsNumber);
    slider.oninput = () => change(name, 2 ** slider.valueAsNumber);
    byId("sizes").append(
      element("label", {}, code(name), turnsOf && styled("muted", `(turns of ${turnsOf})`), field, slider),
    );
  }
  byId("sizes").onsubmit = (event) => event.preventDefault();
}

function showDiagnostics() {
  const all = models.flatMap((owner) => owner.diagnostics.map((diagnostic) => ({ ...diagnostic, owner })));
  all.sort((a, b) => a.severity.localeCompare(b.severity));
  for (const { severity, message, notes, node, owner } of all.slice(0, MAX_DIAGNOSTICS)) {
    const target = owner.byName.get(node);
    const jump = target ? link("Show the node", () => nodeTable.select(owner, target)) : null;
    const remarks = styled("muted", notes.map((note) => ` — ${note}`).join(""), " ");
    byId("diagnostics").append(
      element("p", {}, styled(severity, `${severity}${earlier ? ` in ${owner.label}` : ""}: `), message, remarks, jump),
    );
  }
  if (all.length > MAX_DIAGNOSTICS) byId("diagnostics").append(`and ${all.length - MAX_DIAGNOSTICS} more`);
  byId("diagnostics").hidden = !all.length;
}

function showFormulas() {
  const named = [...MEASURES.slice(MACS), { key: "peak", title: "Peak activations" }];
  byId("formulas-body").append(
    table(
      [],
      named.map(({ key, title }) => [title, code(model.formulas[key])]),
    ),
  );
  byId("formulas").hidden = !model.sizes.length;
}

/** Nodes, inputs and outputs are matched by name. */
function showChanges() {
  const signature = (node) => JSON.stringify([node.op, node.types, node.operands.map((tensor) => tensor.type)]);
  for (const [own, other, missing] of [
    [model, earlier, "added"],
    [earlier, model, "removed"],
  ]) {
    for (const node of own.nodes) {
      const twin = other.byName.get(node.name);
      node.change = !twin ? missing : signature(twin) !== signature(node) ? "changed" : "";
    }
  }
  const count = (own, change) => `${exact(own.nodes.filter((node) => node.change === change).length)} ${change}`;
  const rows = [["Nodes", [count(earlier, "removed"), count(model, "added"), count(model, "changed")].join(", ")]];
  const compare = (title, entries, absent) => {
    const [before, after] = models.map((each) => new Map(entries(each)));
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (key) => before.get(key) !== after.get(key),
    );
    const texts = changed.map((key) => `${key} ${before.get(key) ?? absent} → ${after.get(key) ?? absent}`);
    rows.push([title, texts.join(" · ") || styled("muted", "same")]);
  };
  compare(
    "Operators",
    (each) => [...groupBy(each.nodes, (node) => node.op)].map(([op, nodes]) => [op, nodes.length]),
    0,
  );
  compare("Interface", (each) => each.ports.map(({ kind, name, tensor }) => [`${kind} ${name}:`, tensor.type]), "none");
  compare("Requirements", (each) => each.conditions.map(({ text }) => [`${text}:`, "stated"]), "not stated");
  byId("changes-body").append(table([], rows));
  byId("changes").hidden = false;
}

function showTotals() {
  const measures = MEASURES.map((measure, index) => ({ ...measure, of: (each) => each.total(index) }));
  measures.push({ key: "peak", title: "Peak activations", unit: "B", of: (each) => each.peak });
  const card = ({ key, title, unit, of }) => {
    const figure = of(model);
    const digits = element("small", { className: "muted" }, exact(figure.value) + (figure.unknown ? " + unknown" : ""));
    const before = earlier ? element("small", {}, ...difference(of(earlier), figure, unit)) : null;
    return element(
      "div",
      { className: "total", id: key },
      styled("muted", title),
      element("strong", {}, show(figure, unit)),
      digits,
      before,
    );
  };
  byId("totals").replaceChildren(...measures.map(card));
}

function showOperators() {
  const groups = [...groupBy(model.nodes, (node) => node.op)].map(([op, nodes]) => {
    return { op, nodes, rank: [MACS, OPERATIONS, MOVED].map((measure) => model.total(measure, nodes).value) };
  });
  groups.sort((a, b) => b.rank.map((value, at) => value - a.rank[at]).find(Boolean) ?? 0);
  const rows = groups.map(({ op, nodes }) => [op, exact(nodes.length), ...model.cells(nodes)]);
  byId("operators").replaceChildren(
    table(["Operator", "Nodes", ...COLUMNS.map((measure) => MEASURES[measure].heading)], rows, 1),
  );
}

function showInterface() {
  const rows = model.ports.map(({ kind, name, tensor }) => [
    styled("muted", kind),
    name,
    code(tensor.type),
    code(model.shape(tensor)),
  ]);
  byId("interface").replaceChildren(table([], rows, 3));
}

function showConditions() {
  const row = ({ text, expression, node, reason }) => {
    const verdict =
      [styled("bad", "fails"), styled("good", "holds")][model.values[expression]] ?? styled("muted", "unknown");
    return [verdict, code(text), styled("muted", reason ? `assumed, so that ${reason} in ` : "", nodeNamed(node))];
  };
  const none = styled("muted", "No condition on the sizes of the inputs was found.");
  byId("conditions").replaceChildren(model.conditions.length ? table([], model.conditions.map(row)) : none);
  const failed = models.flatMap((each) =>
    each.conditions.filter(({ expression, reason }) => !reason && each.values[expression] === 0),
  );
  byId("violations").hidden = !failed.length;
  byId("violations").textContent =
    `The model does not run at these sizes. It needs ${[...new Set(failed.map(({ text }) => text))].join("; ")}.`;
}

function update() {
  for (const each of models) each.resize(sizes);
  showTotals();
  showOperators();
  showInterface();
  showConditions();
  for (const view of views) view.update();
}

showHeader();
showControls();
showDiagnostics();
showFormulas();
if (earlier) showChanges();
update();
