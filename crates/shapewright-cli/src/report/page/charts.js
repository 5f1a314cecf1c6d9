// Cost by module, and live memory along the graph.

const MAX_BARS = 14;
const MAX_LABEL = 40;
const MAX_MODULE_DEPTH = 16;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The last model is the one that the page is about. An earlier one is drawn in grey. */
const seriesColour = (index, models) => colour(index === models.length - 1 ? "accent" : "earlier");

function newChart(id, type, models, options) {
  Object.assign(Chart.defaults, { color: colour("muted"), borderColor: colour("line"), animation: false });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const legend = { display: models.length > 1, align: "end", labels: { boxWidth: 10, boxHeight: 10 } };
  const plugins = { legend, ...options.plugins };
  return new Chart(byId(id), {
    type,
    data: { datasets: [] },
    options: { maintainAspectRatio: false, ...options, plugins },
  });
}

class ModuleChart {
  constructor(models) {
    this.models = models;
    this.path = [];
    const last = models.at(-1);
    byId("measure").append(...MEASURES.map(({ title }, index) => new Option(title, index)));
    byId("measure").value = [MACS, OPERATIONS].find((measure) => last.total(measure).value) ?? MOVED;
    byId("measure").onchange = () => this.update();
    byId("merge").onchange = () => this.open([]);
    this.chart = newChart("modules", "bar", models, {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: { ticks: { maxTicksLimit: 6, callback: (value) => short(value, this.unit) }, border: { display: false } },
        y: { ticks: { autoSkip: false, color: colour("text") }, grid: { display: false } },
      },
      onClick: (_, [hit]) => hit && this.bars[hit.index].hasParts && this.open(this.bars[hit.index].path),
      plugins: {
        tooltip: {
          callbacks: {
            title: ([{ dataIndex }]) => this.bars[dataIndex].label,
            label: ({ dataIndex, datasetIndex }) => show(this.bars[dataIndex].figures[datasetIndex], this.unit),
          },
        },
      },
    });
    byId("merge").checked = this.split().length > MAX_BARS;
  }

  get measure() {
    return Number(byId("measure").value);
  }

  get unit() {
    return MEASURES[this.measure].unit;
  }

  open(path) {
    this.path = path;
    this.update();
  }

  /** The parts of the open module. One that has more than half of it is split further. */
  split() {
    const merged = (module) => (byId("merge").checked ? module.replace(/(^|[./])\d+(?=[./]|$)/g, "$1*") : module);
    this.modules ??= this.models.map((model) => [...groupBy(model.nodes, (node) => node.module)]);
    const leaves = this.models.flatMap((model, series) =>
      this.modules[series].map(([module, nodes]) => {
        return { series, parts: module ? merged(module).split("/") : [], ...model.total(this.measure, nodes) };
      }),
    );
    const inside = leaves.filter(
      (leaf) => (leaf.value || leaf.unknown) && this.path.every((part, at) => leaf.parts[at] === part),
    );
    const weight = (group) => OPERATORS.sum(group.map((leaf) => leaf.value));
    const half = weight(inside) / 2;
    const parts = (group, path) =>
      [...groupBy(group, (leaf) => leaf.parts[path.length])].flatMap(([name, members]) => {
        const own = name === undefined ? path : [...path, name];
        const hasParts = members.some((leaf) => leaf.parts.length > own.length);
        const splits = hasParts && weight(members) > half && own.length < MAX_MODULE_DEPTH;
        const isRest = name === undefined;
        return splits ? parts(members, own) : [{ path: own, hasParts, isRest, members, weight: weight(members) }];
      });
    return parts(inside, this.path);
  }

  update() {
    let bars = this.split();
    const shared = (depth) => bars.every(({ path }) => path.length > depth + 1 && path[depth] === bars[0].path[depth]);
    let skipped = this.path.length;
    while (bars.length && shared(skipped)) skipped += 1;
    for (const bar of bars) {
      const rest = bar.path.length ? " (own nodes)" : "(no module)";
      bar.label = bar.path.slice(skipped).join("/") + (bar.isRest ? rest : "");
    }
    bars.sort((a, b) => b.weight - a.weight);
    if (bars.length > MAX_BARS) {
      const rest = bars.splice(MAX_BARS - 1);
      bars.push({ label: `(${rest.length} more)`, members: rest.flatMap((bar) => bar.members) });
    }
    for (const bar of bars) {
      bar.figures = this.models.map((_, series) => {
        const own = bar.members.filter((leaf) => leaf.series === series);
        const any = (mark) => own.some((leaf) => leaf[mark]);
        return {
          value: OPERATORS.sum(own.map((leaf) => leaf.value)),
          unknown: any("unknown"),
          estimated: any("estimated"),
        };
      });
    }
    this.bars = bars;
    this.chart.data.labels = bars.map(({ label, figures }) => {
      const cut = label.length > MAX_LABEL ? `…${label.slice(-MAX_LABEL)}` : label;
      return figures.some((figure) => figure.unknown) ? `${cut} (+ unknown)` : cut;
    });
    this.chart.data.datasets = this.models.map((model, series) => ({
      label: model.label,
      data: bars.map((bar) => bar.figures[series].value),
      backgroundColor: seriesColour(series, this.models),
      borderRadius: 2,
      maxBarThickness: 22,
    }));
    this.chart.update();
    const steps = this.path.flatMap((part, at) => [" / ", link(part, () => this.open(this.path.slice(0, at + 1)))]);
    const hint = bars.some((bar) => bar.hasParts) ? "Click a bar to open its module" : "";
    byId("trail").replaceChildren(...(steps.length ? [link("Whole model", () => this.open([])), ...steps] : [hint]));
  }
}

class MemoryChart {
  /** `select` is given the node that is clicked, with its model. */
  constructor(models, select) {
    this.models = models;
    this.select = select;
    const nodeAt = (series, x) => models[series].nodes[x];
    this.chart = newChart("memory", "line", models, {
      parsing: false,
      normalized: true,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: {
          type: "linear",
          min: 0,
          max: Math.max(1, ...models.map((model) => model.nodes.length - 1)),
          title: { display: true, text: "Nodes, in the order of execution" },
          ticks: { precision: 0, includeBounds: false },
          grid: { display: false },
        },
        y: { min: 0, ticks: { maxTicksLimit: 5, callback: (value) => short(value, "B") }, border: { display: false } },
      },
      onClick: (_, [hit]) =>
        hit && select(models[hit.datasetIndex], nodeAt(hit.datasetIndex, hit.element.$context.parsed.x)),
      plugins: {
        decimation: { enabled: true },
        tooltip: {
          callbacks: {
            title: ([{ datasetIndex, parsed }]) => nodeAt(datasetIndex, parsed.x).name,
            label: ({ parsed }) => short(parsed.y, "B"),
          },
        },
      },
    });
  }

  update() {
    this.chart.data.datasets = this.models.map((model, series) => ({
      label: model.label,
      data: model.live.map((y, x) => ({ x, y })),
      order: -series,
      borderColor: seriesColour(series, this.models),
      backgroundColor: `${seriesColour(series, this.models)}22`,
      borderWidth: 1.25,
      pointRadius: 0,
      fill: true,
    }));
    this.chart.update();
    const model = this.models.at(-1);
    const { node, unknown } = model.peak;
    const note = node ? ["Peak at ", link(node.name, () => this.select(model, node))] : [];
    byId("peak-note").replaceChildren(unknown ? "Tensors of unknown size are left out. " : "", ...note);
  }
}
