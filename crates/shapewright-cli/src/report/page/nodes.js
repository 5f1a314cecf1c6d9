// The table of nodes. Only one page of it is ever in the document.

const PAGE = 25;
const MAX_LINKS = 40;

/** Where many types are longer than this, the table starts with their numbers. */
const MAX_TYPE = 40;

class NodeTable {
  constructor(models) {
    Object.assign(this, { models, model: models.at(-1), order: null, selected: null, page: 0 });
    const restart = () => this.turnTo(0);
    byId("which").append(...models.map((model, index) => new Option(model.label, index)));
    Object.assign(byId("which"), { hidden: models.length < 2, value: models.length - 1 });
    byId("which").onchange = () => {
      Object.assign(this, { model: models[byId("which").value], selected: null });
      restart();
    };
    byId("search").oninput = restart;
    byId("numbers").onchange = () => this.update();
    byId("numbers").checked =
      this.model.nodes.filter((node) => node.types.length > MAX_TYPE).length > this.model.nodes.length / 4;
    byId("previous").onclick = () => this.turnTo(this.page - 1);
    byId("next").onclick = () => this.turnTo(this.page + 1);
  }

  turnTo(page) {
    this.page = page;
    this.update();
  }

  /** The nodes that hold every word of the search, in the chosen order. */
  matches() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const text = (node) => {
      const tensors = [...node.operands, ...node.results].map((tensor) => tensor.name);
      return [node.name, node.op, node.module, node.types, node.change, ...tensors].join(" ").toLowerCase();
    };
    const found = this.model.nodes.filter((node) => words.every((word) => (node.text ??= text(node)).includes(word)));
    const size = (node) => this.model.counts[node.amounts[this.order]].value;
    return this.order === null ? found : found.sort((a, b) => size(b) - size(a));
  }

  select(model, node) {
    Object.assign(this, { model, selected: node });
    byId("which").value = this.models.indexOf(model);
    if (!this.matches().includes(node)) byId("search").value = "";
    this.turnTo(Math.floor(this.matches().indexOf(node) / PAGE));
    byId("nodes").scrollIntoView();
  }

  link(node, model = this.model) {
    return link(node.name, () => this.select(model, node));
  }

  update() {
    const found = this.matches();
    const first = this.page * PAGE;
    const shown = found.slice(first, first + PAGE);
    const heading = (text, order) =>
      link(order !== null && order === this.order ? `${text} ↓` : text, () => {
        this.order = order;
        this.turnTo(0);
      });
    const row = (node) => {
      const name = Object.assign(this.link(node), { ariaCurrent: node === this.selected ? "true" : null });
      const named = styled("", node.change ? styled("warning", `${node.change} `) : null, name);
      const inNumbers = (tensor) => (tensor.sizes ? tensor.type.split("[")[0] + this.model.shape(tensor) : tensor.type);
      const text = byId("numbers").checked ? node.results.map(inNumbers).join(", ") : node.types;
      const types = element("code", { title: node.types }, text);
      return [styled("muted", String(node.index)), named, node.op, types, ...this.model.cells([node])];
    };
    const measures = COLUMNS.map((measure) => heading(MEASURES[measure].heading, measure));
    byId("node-table").replaceChildren(
      table([heading("#", null), "Name", "Operator", "Result", ...measures], shown.map(row), 4),
    );
    const range = `${exact(first + 1)}–${exact(first + shown.length)} of ${exact(found.length)}`;
    byId("page-note").textContent = found.length ? range : "No node matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= found.length;
    byId("detail").hidden = !this.selected;
    if (this.selected) byId("detail").replaceChildren(...this.detail(this.selected));
  }

  detail(node) {
    const source = (tensor) => {
      if (tensor.producer) return styled("", "from ", this.link(tensor.producer));
      return styled("muted", tensor.stored ? "stored in the model" : tensor.input ? "model input" : "subgraph input");
    };
    const users = ({ consumers, output }) => {
      const links = consumers.slice(0, MAX_LINKS).flatMap((user, at) => [at ? ", " : "to ", this.link(user)]);
      const more = consumers.length > MAX_LINKS ? ` and ${consumers.length - MAX_LINKS} more` : "";
      return styled("", ...links, more, output ? styled("muted", " model output") : null);
    };
    const rows = (kind, tensors, links) =>
      tensors.map((tensor) => [
        styled("muted", kind),
        tensor.name,
        code(tensor.type),
        code(this.model.shape(tensor)),
        links(tensor),
      ]);
    const tensors = table([], [...rows("operand", node.operands, source), ...rows("result", node.results, users)]);
    const why = node.why ? `A figure is unknown because ${node.why}.` : "";
    return [
      element("h2", {}, `${node.op} ${node.name}`),
      element("div", { className: "scroll" }, tensors),
      styled("warning", why),
    ];
  }
}
