"use strict";

// Without this script the page still shows everything, so each control is made here.

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

// placeBeside puts a note next to a point of its parent, on whichever side has room.
function placeBeside(note, x, y) {
  const gap = 12;
  const room = note.parentElement.clientWidth;
  const left = x + gap + note.offsetWidth <= room ? x + gap : x - gap - note.offsetWidth;
  note.style.left = `${Math.max(0, left)}px`;
  note.style.top = `${y}px`;
}

function addCopyButton(command) {
  const button = element("button", "copy", "Copy");
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // a page that is served without TLS has no clipboard
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  command.after(button);
}

// readingsOf returns what a chart's lines have at each place along it, from the left.
function readingsOf(plot) {
  const readings = new Map();
  for (const line of plot.querySelectorAll("polyline")) {
    const places = line.dataset.places.split("|");
    const values = line.dataset.values.split("|");
    values.forEach((value, i) => {
      if (!value) return;
      const { x, y } = line.points.getItem(i);
      if (!readings.has(x)) readings.set(x, { x, place: places[i], values: [] });
      readings.get(x).values.push({ y, value, name: line.dataset.name, style: line.classList[0] });
    });
  }
  return [...readings.values()].sort((a, b) => a.x - b.x);
}

function addReadout(plot) {
  const readings = readingsOf(plot);
  if (readings.length === 0) return;
  const cursor = element("div", "cursor");
  const readout = element("div", "readout");
  readout.setAttribute("role", "status");
  plot.append(cursor, readout);
  plot.tabIndex = 0;
  let current = 0;

  const show = (index) => {
    current = Math.max(0, Math.min(index, readings.length - 1));
    const { x, place, values } = readings[current];
    cursor.style.left = `${x}%`;
    cursor.replaceChildren();
    readout.replaceChildren(element("b", "", place));
    for (const { y, value, name, style } of values) {
      cursor.appendChild(element("i", style)).style.top = `${y}%`;
      readout.appendChild(element("span", style, `${name} `)).append(element("b", "", value));
    }
    plot.classList.add("reading");
    placeBeside(readout, (x * plot.clientWidth) / 100, 0);
  };
  const hide = () => plot.classList.remove("reading");
  const follow = (event) => {
    const x = (100 * (event.clientX - plot.getBoundingClientRect().left)) / plot.clientWidth;
    const distances = readings.map((reading) => Math.abs(reading.x - x));
    show(distances.indexOf(Math.min(...distances)));
  };

  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointermove", follow);
  // A finger leaves as it lifts, which is when the reader can first see what was under it.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  document.addEventListener("pointerdown", (event) => plot.contains(event.target) || hide());
  plot.addEventListener("focus", () => show(current));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    const page = Math.ceil(readings.length / 10);
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    if (event.key === "Escape") hide();
    if (!(event.key in move)) return;
    event.preventDefault();
    show(current + move[event.key]);
  });
}

// A frame is a div with its button, and then the frames that it calls.
const callerOf = (frame) => frame.parentElement.closest(".frame");

function addFlameNote(flame) {
  const note = flame.appendChild(element("div", "readout"));
  const show = (button, clientX) => {
    flame.classList.toggle("reading", Boolean(button));
    if (!button) return;
    note.replaceChildren(element("code", "", button.textContent), element("b", "", button.dataset.cost));
    note.style.left = "0"; // or its width would depend on where it was
    const box = button.getBoundingClientRect();
    const origin = flame.getBoundingClientRect();
    placeBeside(note, (clientX ?? box.left) - origin.left, box.bottom - origin.top + 4);
  };
  const follow = (event) => show(event.target.closest("button"), event.clientX);
  flame.addEventListener("pointermove", follow);
  flame.addEventListener("focusin", follow);
  flame.addEventListener("click", (event) => show(event.target.closest("button"), event.detail ? event.clientX : null));
  flame.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show(null));
  flame.addEventListener("focusout", () => show(null));
}

function zoomTo(flame, frame) {
  for (const zoomed of flame.querySelectorAll(".zoomed")) zoomed.classList.remove("zoomed");
  for (; frame; frame = callerOf(frame)) frame.classList.add("zoomed");
}

// addFlameKeys makes the graph one stop for Tab, inside which the arrows move.
function addFlameKeys(flame) {
  let stop = flame.querySelector("button");
  for (const button of flame.querySelectorAll("button")) button.tabIndex = button === stop ? 0 : -1;
  flame.addEventListener("keydown", (event) => {
    const frame = event.target.parentElement;
    const calls = [...frame.querySelectorAll(":scope > .frame")];
    const neighbours = {
      ArrowUp: callerOf(frame),
      ArrowDown: calls.sort((a, b) => b.offsetWidth - a.offsetWidth)[0],
      ArrowLeft: frame.previousElementSibling,
      ArrowRight: frame.nextElementSibling,
    };
    if (!(event.key in neighbours)) return;
    event.preventDefault();
    if (neighbours[event.key]?.matches(".frame")) neighbours[event.key].firstElementChild.focus();
  });
  flame.addEventListener("focusin", (event) => {
    stop.tabIndex = -1;
    stop = event.target;
    stop.tabIndex = 0;
  });
}

// mark marks the frames that match, and returns their share. One inside another counts once.
function mark(frame, matches) {
  const [button, ...calls] = frame.children;
  const below = calls.reduce((sum, call) => sum + mark(call, matches), 0);
  return button.classList.toggle("match", matches(button.textContent)) ? Number(button.dataset.share) : below;
}

function addFlameControls(profile) {
  const flame = profile.querySelector(".flame");
  const search = Object.assign(element("input", ""), { type: "search", placeholder: "Find a function" });
  search.setAttribute("aria-label", search.placeholder);
  const status = element("output", "quiet");
  flame.before(element("p", "controls"));
  flame.previousElementSibling.append(search, status);

  const find = (text, matches) => {
    search.value = text;
    const share = mark(flame.firstElementChild, (name) => text !== "" && matches(name));
    flame.classList.toggle("searched", text !== "");
    if (text === "") status.textContent = "Click a function to zoom in. Escape zooms out.";
    else if (share === 0) status.textContent = "No function in the graph matches.";
    else status.textContent = `${Number((100 * share).toPrecision(3))}% is in the functions that match.`;
  };
  search.addEventListener("input", () =>
    find(search.value, (name) => name.toLowerCase().includes(search.value.toLowerCase())),
  );
  for (const name of profile.querySelectorAll("td > code")) {
    const button = element("button", "link");
    name.replaceWith(button);
    button.append(name);
    button.addEventListener("click", () => {
      zoomTo(flame, null);
      find(name.textContent, (other) => other === name.textContent);
      search.scrollIntoView({ block: "start" });
    });
  }
  flame.addEventListener("click", (event) => {
    if (event.target.matches("button")) zoomTo(flame, event.target.parentElement);
  });
  // The first Escape zooms out, and the next ends the search.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (!flame.querySelector(".zoomed")) find("");
    zoomTo(flame, null);
    flame.classList.remove("reading");
  });
  find("");
  addFlameKeys(flame);
  addFlameNote(flame);
}

document.querySelectorAll(".command > pre").forEach(addCopyButton);
document.querySelectorAll(".plot").forEach(addReadout);
document.querySelectorAll(".profile:has(.flame)").forEach(addFlameControls);
