// The bars, the messages over the level, and the keys.

import { $, addIcon, fill, h, iconButton, sentence } from "./dom.js";
import { browse, openSaving } from "./files.js";
import { look } from "./panels.js";
import { areLow, onPixels, pick, viewport } from "./stage.js";
import { connect, send, set, state, watch } from "./state.js";

const TOOLS = {
  paint: ["Paint", "Drag to paint. The level changes round it, and keeps every rule."],
  lock: ["Lock", "Drag over cells to keep them as they are."],
  erase: ["Erase", "Drag over what is painted or locked to set it free."],
  redo: ["Redraw", "Drag out a rectangle to draw it anew. What is painted or locked stays."],
  tag: ["Tag", "Name a tag, then click tiles in the palette or the level to give it or take it away."],
  pan: ["Pan", "Drag to pan, and scroll to zoom."],
};
const SHORTCUTS = { paint: "b", lock: "l", erase: "e", redo: "r", tag: "t", pan: "h" };
const SIZES = [1, 3, 5, 9, "box"];

for (const button of document.querySelectorAll("[data-icon]")) addIcon(button, button.dataset.icon);

function drawTools() {
  fill($("#tools"), Object.entries(TOOLS).map(([tool, [name]]) =>
    h("button", { icon: tool, ariaPressed: tool === state.tool, ariaLabel: name, title: `${name} (${SHORTCUTS[tool].toUpperCase()})`, "data-key": tool, onclick: () => set({ tool }) },
      h("span", {}, name))));
  fill($("#sizes"), SIZES.map((size) => {
    const title = size === "box" ? "Rectangle" : `${size} across`;
    const keys = { ariaPressed: size === state.size, title, ariaLabel: title, "data-key": title, onclick: () => set({ size }) };
    return size === "box" ? h("button", { ...keys, icon: size }) : h("button", keys, size);
  }));
  $("#sizes").hidden = ["tag", "pan", "redo"].includes(state.tool);
  $("#tagging").hidden = state.tool !== "tag";
  $("#show-pins").ariaPressed = state.outlines;
  $("#hint").textContent = state.picking ? `${state.picking.isBox ? "Drag out a rectangle" : "Click a cell"} for the constraint.` : TOOLS[state.tool][1];
}
watch("tool size outlines picking", drawTools);
watch("tag", () => ($("#tag").value = state.tag));

watch("file", () => {
  $("#title").textContent = state.file?.name ?? "";
  $("#unsaved").hidden = !state.file?.has_work;
  document.title = state.file ? `${state.file.name} · girih studio` : "girih studio";
});

watch("level grid", () => {
  const { seed = "", undo, restore, solved, backend, seconds, changed } = state.level ?? {};
  $("#seed").value = seed;
  $("#undo").disabled = !undo;
  $("#restore").disabled = !restore;
  const time = seconds < 1 ? `${Math.max(Math.round(seconds * 1000), 1)} ms` : `${seconds?.toFixed(1)} s`;
  $("#outcome").textContent = solved ? `${state.grid?.size.join("×")} · ${changed.toLocaleString("en")} changed · ${backend}, ${time}` : "";
});

watch("grid looking", () => {
  const depth = state.grid?.size[2];
  $("#layers").hidden = !depth;
  $("#layer").max = (depth ?? 1) - 1;
  $("#layer-number").value = $("#layer").value = state.looking?.layer ?? 0;
});

watch("busy", () => {
  const { stage, done } = state.busy ?? {};
  $("#busy").classList.toggle("shown", Boolean(stage));
  if (!stage) return;
  $("#stage-name").textContent = stage === "compiling" ? "Compiling the solver. This happens once, and takes about ten seconds" : `${sentence(stage)}…`;
  if (done === null) $("#busy progress").removeAttribute("value");
  else $("#busy progress").value = done;
});

watch("trouble file offline", () => {
  const missing = state.file?.missing ?? [];
  const needs = state.dropped && missing.length > 0 && [
    h("span", {}, `It also needs ${missing.join(", ")}. Drop ${missing.length > 1 ? "them" : "that"} here.`),
    h("button", { onclick: browse }, "Choose files…"),
  ];
  const trouble = state.trouble && [h("span", {}, state.trouble), h("button", { onclick: () => send("reload") }, "Try again")];
  const parts = state.offline ? h("span", {}, "The studio has stopped. Start it again, and open the address that it prints.") : needs || trouble;
  $("#trouble").hidden = !parts;
  fill($("#trouble"), parts);
});

watch("level busy clash trouble", () => {
  $("#empty").hidden = Boolean(state.level?.solved || state.busy || state.clash || state.trouble);
});

const ORIGINS = { stroke: "This stroke", pin: "Painted or locked", problem: "Constraint", rules: "The tiles" };

const canOverrule = () => state.clash?.can_overrule && state.level?.solved;
const overrule = () => canOverrule() && send("overrule");

watch("clash", () => {
  $("#clash").hidden = !state.clash;
  state.cause = null;
  if (!state.clash) return;
  const { status, causes, advice } = state.clash;
  $("#clash").classList.toggle("high", areLow(causes?.flatMap(({ cells }) => cells) ?? []));
  const line = ({ text, origin, can_drop }, index) => {
    const [show, hide] = [() => set({ cause: index }), () => set({ cause: null })];
    return h("li", { onpointerenter: show, onpointerleave: hide },
      h("span", {}, h("b", {}, `${ORIGINS[origin]}: `), text),
      can_drop && h("button", { onfocus: show, onblur: hide, onclick: () => send("drop_cause", { index }) }, origin === "pin" ? "Erase it" : "Switch it off"));
  };
  const heading = status === "unknown" ? "No level was found in time" : causes?.length > 1 ? "These cannot all hold" : "This cannot hold";
  fill($("#clash"),
    h("div", { className: "row" },
      h("h3", {}, heading + (state.level?.solved ? ", so the level stays as it was" : "")),
      canOverrule() && h("button", { className: "primary", title: "Earlier strokes give way, just where they must (G)", onclick: overrule }, "Paint over"),
      iconButton("close", "Close the clash", () => send("dismiss"))),
    causes ? h("ul", {}, causes.map(line)) : h("p", { className: "note seeking" }, "Finding out why…"),
    advice?.map((text) => h("p", { className: "note" }, sentence(text))));
});

function setTheme(theme) {
  if (theme) document.documentElement.style.colorScheme = theme;
}
setTheme(localStorage.getItem("theme"));
$("#theme").onclick = () => {
  const now = localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.setItem("theme", now === "dark" ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
};

$("#undo").onclick = () => send("undo");
$("#restore").onclick = () => send("undo", { back: false });
$("#new-seed").onclick = () => send("new_seed");
$("#seed").onchange = ({ target }) => send("new_seed", { seed: target.value });
$("#cancel").onclick = () => send("cancel");
$("#help").onclick = () => $("#keys").showModal();
$("#fit").onclick = () => viewport.fit();
$("#show-pins").onclick = () => set({ outlines: !state.outlines });
$("#tag").oninput = ({ target }) => set({ tag: target.value });
$("#layer").oninput = ({ target }) => look({ layer: Number(target.value) });

const resize = (step) => set({ size: SIZES[SIZES.indexOf(state.size) + step] ?? state.size });
const click = (selector) => () => $(selector).click();
const KEYS = {
  ...Object.fromEntries(Object.entries(SHORTCUTS).map(([tool, key]) => [key, () => set({ tool })])),
  "[": () => resize(-1),
  "]": () => resize(1),
  "+": () => viewport.zoomBy(1.5),
  "=": () => viewport.zoomBy(1.5),
  "-": () => viewport.zoomBy(1 / 1.5),
  "/": () => $("#filter").focus(),
  "?": click("#help"),
  f: click("#fit"),
  g: overrule,
  i: pick,
  n: click("#new-seed"),
  o: click("#home"),
  p: click("#show-pins"),
  pageup: () => look({ layer: state.looking.layer + 1 }),
  pagedown: () => look({ layer: state.looking.layer - 1 }),
  escape: () => (state.picking ? set({ picking: null }) : send(state.busy ? "cancel" : "dismiss")),
};
const WITH_CONTROL = {
  s: openSaving,
  y: click("#restore"),
  z: ({ shiftKey }) => send("undo", { back: !shiftKey }),
};

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const hasControl = (event.ctrlKey || event.metaKey) && !event.altKey; // Windows reports AltGr as both
  const isTyping = event.target.matches("input:not([type=checkbox], [type=range]), select") && !(hasControl && key === "s");
  if (isTyping || event.defaultPrevented || !state.file || $("dialog[open]")) return;
  if (state.choosing) return ["escape", "o"].includes(key) && set({ choosing: false });
  const pans = key === " " && (!event.target.matches("button, input, summary") || $("#level:hover"));
  const action = pans ? () => state.panning || set({ panning: true }) : (hasControl ? WITH_CONTROL : KEYS)[key];
  if (action) event.preventDefault();
  action?.(event);
});
addEventListener("keyup", ({ key }) => key === " " && set({ panning: false }));
addEventListener("blur", () => set({ panning: false }));

set({ tool: state.tool, tag: state.tag });
connect(onPixels);
