// Numbers as text, and elements. Strings always become text nodes, never markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}

const code = (text) => element("code", {}, text);
const styled = (className, ...children) => element("span", { className }, ...children);

function link(text, follow) {
  const onclick = (event) => {
    event.preventDefault();
    follow();
  };
  return element("a", { href: "#", title: text, onclick }, text);
}

/** The columns from `firstNumber` on hold numbers. */
function table(headings, rows, firstNumber = Infinity) {
  const cell = (tag) => (content, column) =>
    element(tag, { className: column >= firstNumber ? "number" : "" }, content);
  const row = (tag, cells) => element("tr", {}, ...cells.map(cell(tag)));
  const made = element("table", {}, headings.length ? row("th", headings) : null);
  for (const cells of rows) made.append(row("td", cells));
  return made;
}

const exact = new Intl.NumberFormat("en-US").format;
const plural = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

/** 4.09 G, or 9.63 MB */
function short(value, unit = "") {
  const [digits, exponent] = value.toExponential(2).split("e").map(Number);
  const step = Math.floor(exponent / 3);
  if (step > 6) return `${value.toExponential(2)} ${unit}`.trim();
  if (!(step > 0)) return `${Number(value.toPrecision(3))} ${unit}`.trim();
  return `${Number((digits * 10 ** (exponent % 3)).toPrecision(3))} ${" kMGTPE"[step]}${unit}`;
}

/** A figure is `{value, unknown, estimated}`. If a part is unknown, the value is that of the rest. */
function show({ value, unknown, estimated }, unit = "") {
  if (unknown) return value ? `≥ ${short(value, unit)}` : "unknown";
  return (estimated && value ? "~" : "") + short(value, unit);
}

const showOrDash = (figure, unit) => (figure.value || figure.unknown ? show(figure, unit) : styled("muted", "–"));

function difference(before, after, unit) {
  const was = styled("muted", ` was ${show(before, unit)}`);
  if (before.unknown || after.unknown) return [was];
  if (before.value === after.value) return [styled("muted", "unchanged")];
  const percent = (100 * Math.abs(after.value - before.value)) / before.value;
  const size = before.value ? `${percent < 0.1 ? "<0.1" : percent.toFixed(1)}%` : "new";
  return [after.value < before.value ? styled("good", `▼ ${size}`) : styled("bad", `▲ ${size}`), was];
}
