// The brushes, with their art, names and shares; and the one that is chosen.

import { $, fill, h, sentence, visible } from "./dom.js";
import { send, set, state, watch } from "./state.js";

const GROUPS = { object: "Objects", piece: "Pieces", tag: "Any tile with a tag", tile: "Tiles", variant: "Single variants" };
const MOST_SHOWN = 800;
const list = $("#palette");

export const brushNamed = (name) => state.brushes?.find((brush) => brush.name === String(name));
export const swatch = (brush) =>
  brush && (brush.art ? h("img", { className: "swatch", src: brush.art, alt: "", draggable: false }) : h("span", { className: "swatch", icon: "close" }));
const groupOf = ({ kind, name, family }) => (kind === "family" ? "tile" : kind === "tile" && family !== name ? "variant" : kind);
const findingsOn = (name) => state.lint?.findings.filter(({ brushes }) => brushes.includes(name)) ?? [];

/** A click on a tile, here or in the level. */
function choose(name) {
  if (state.tool !== "tag") set({ brush: name, tool: "paint" });
  else if (brushNamed(name).kind === "tag") set({ tag: name });
  else if (state.tag.trim()) send("tag", { tag: state.tag, name });
  else $("#tag").focus();
}
watch("picked", () => {
  if (!brushNamed(state.picked)) return;
  choose(state.picked);
  list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
});

function option(brush) {
  const [worst] = findingsOn(brush.name);
  const title = [brush.name, ...(brush.tags ?? []).map((tag) => `tag: ${tag}`), worst?.message].filter(Boolean).join("\n");
  return h("button", { role: "option", title, value: brush.name, "data-key": brush.name, onclick: () => choose(brush.name) },
    swatch(brush),
    h("span", { className: "name" }, brush.label ?? visible(brush.name)),
    h("span", { className: "share" }),
    worst && h("span", { className: `badge ${worst.severity}`, ariaLabel: worst.severity }, "!"));
}

function drawList() {
  const words = $("#filter").value.toLowerCase();
  const fits = ({ name, tags = [] }) => [name, ...tags].some((text) => text.toLowerCase().includes(words));
  const found = (state.brushes ?? []).filter(fits);
  const groups = Object.entries(GROUPS).map(([kind, heading]) => {
    const brushes = found.filter((brush) => groupOf(brush) === kind);
    const more = brushes.length - MOST_SHOWN;
    return brushes.length > 0 && h("div", { role: "group", ariaLabel: heading },
      h("h3", {}, heading),
      brushes.slice(0, MOST_SHOWN).map(option),
      more > 0 && h("p", { className: "note" }, `And ${more} more; find them by name.`));
  });
  if (found.filter(({ kind }) => kind === "tag").length > 12) groups.push(...groups.splice(2, 1)); // or they hide the tiles
  fill(list, groups, words && !found.length && h("p", { className: "note" }, "No tile or tag has that name."));
  drawChoice();
  drawShares();
}

function drawChoice() {
  const options = [...list.querySelectorAll("[role=option]")];
  const tagged = new Set(state.brushes?.filter(({ tags }) => tags?.includes(state.tag.trim())).map(({ name }) => name));
  for (const one of options) {
    one.ariaSelected = state.tool === "tag" ? tagged.has(one.value) : one.value === state.brush;
    one.tabIndex = -1;
  }
  const stop = options.find((one) => one.value === state.brush) ?? options[0];
  if (stop) stop.tabIndex = 0;
}

function drawShares() {
  for (const share of $("#left").querySelectorAll(".share")) {
    const name = share.parentElement.value ?? state.brush;
    const text = state.shares?.[name] ?? "";
    if (share.textContent !== text) share.textContent = text;
  }
}

function drawBrush() {
  const brush = brushNamed(state.brush);
  if (!brush) return fill($("#brush"));
  const key = state.file?.aims[brush.name] || !brush.family ? brush.name : brush.family;
  const setShare = ({ target }) => send("set", { table: "shares", key, value: target.value ? `${target.value}%` : null });
  const aim = parseFloat(state.file?.aims[key]);
  fill($("#brush"),
    h("div", { className: "row" }, swatch(brush), h("b", {}, brush.label ?? visible(brush.name)), h("span", { className: "share" })),
    brush.tags?.length > 0 && h("p", { className: "note" }, `Tags: ${brush.tags.join(", ")}`),
    brush.kind !== "object" && h("label", {}, key === brush.name ? "Share to aim for" : "Share, with variants",
      h("input", { type: "number", min: 0, max: 100, step: "any", placeholder: "any", value: isNaN(aim) ? "" : aim, "data-key": "share", onchange: setShare }), "%"),
    findingsOn(brush.name).slice(0, 2).map(({ severity, message }) => h("p", { className: `note ${severity}` }, sentence(message))));
  drawShares();
}

watch("brushes lint", () => {
  if (state.brushes && !brushNamed(state.brush)) state.brush = state.first_brush;
  fill($("#tags"), state.brushes?.filter(({ kind }) => kind === "tag").map(({ name }) => h("option", { value: name })));
  drawList();
});
watch("brush tool tag", drawChoice);
watch("brushes brush file lint", drawBrush);
watch("shares", drawShares);
$("#filter").oninput = drawList;

list.onkeydown = (event) => {
  const options = [...list.querySelectorAll("[role=option]")];
  const columns = getComputedStyle(event.target.parentElement).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  options[Math.max(0, Math.min(options.indexOf(event.target) + step, options.length - 1))].focus();
};
