// The browser's share of the explorer: moving the cursor along the timeline, and showing the SVG
// that the library drew. Each request is made only after the last was answered, so a slow server
// slows the page down but never floods it.
(function () {
  "use strict";

  const PLAY_PAUSE = 700; // milliseconds that a step stays on show
  const POLL_PAUSE = 300;

  let cursor = null; // {run, step, selected}
  let steps = 0;
  let tab = null;
  let playing = false;
  let playTimer, pollTimer;

  const byId = (id) => document.getElementById(id);
  const store = (id, data) => window.dash_clientside.set_props(id, { data });

  function move(step) {
    if (!cursor) return;
    cursor = { ...cursor, step: Math.max(0, Math.min(steps - 1, step)), selected: null };
    store("cursor", cursor);
  }

  function setPlaying(on) {
    playing = on;
    clearTimeout(playTimer);
    byId("play")?.setAttribute("aria-pressed", on);
  }

  function go(step) {
    setPlaying(false);
    move(step);
  }

  function togglePlay() {
    setPlaying(!playing && steps > 1);
    if (playing) move(cursor.step === steps - 1 ? 0 : cursor.step + 1);
  }

  function select(key) {
    if (!cursor || (!key && !cursor.selected)) return;
    setPlaying(false);
    cursor = { ...cursor, selected: key === cursor.selected ? null : key };
    store("cursor", cursor);
  }

  function markChip() {
    const shown = byId("picture").dataset.step;
    for (const chip of byId("steps").querySelectorAll("button")) {
      if (chip.dataset.step === shown) {
        chip.setAttribute("aria-current", "step");
        const list = byId("steps");
        list.scrollLeft = chip.offsetLeft - list.clientWidth / 2;
      } else {
        chip.removeAttribute("aria-current");
      }
    }
  }

  // The library escapes all text in its SVG.
  function draw(id, svg) {
    const holder = byId(id);
    holder.innerHTML = svg || "";
    const picture = holder.firstElementChild;
    for (const side of picture ? ["width", "height"] : []) {
      picture.style.setProperty(`--${side}`, `${picture.getAttribute(side)}px`);
    }
  }

  const chipWatcher = new MutationObserver(markChip);

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.explorer = {
    remember(query, key) {
      tab = key;
      if (query) history.replaceState(null, "", query);
    },

    open(timeline) {
      setPlaying(false);
      steps = timeline ? timeline.steps : 0;
      cursor = timeline ? { run: timeline.run, step: steps - 1, selected: null } : null;
      return cursor;
    },

    paint(frame) {
      const holder = byId("picture");
      if (!holder) return;
      const focused = holder.contains(document.activeElement) && document.activeElement.dataset.key;
      draw("picture", frame?.svg);
      holder.dataset.step = frame ? frame.step : "";
      holder.dataset.run = frame ? frame.run : "";
      holder.firstElementChild?.setAttribute("role", "group");
      for (const box of holder.querySelectorAll("[data-key]")) {
        box.setAttribute("tabindex", 0);
        box.setAttribute("role", "button");
        box.classList.toggle("selected", box.dataset.key === frame.selected);
        if (box.dataset.key === focused) box.focus({ preventScroll: true });
      }
      chipWatcher.observe(byId("steps"), { childList: true, subtree: true });
      markChip();
      clearTimeout(playTimer);
      if (playing && frame.step === steps - 1) setPlaying(false);
      if (playing) playTimer = setTimeout(() => move(cursor.step + 1), PLAY_PAUSE);
    },

    paintPinned(svg) {
      if (byId("pinned-picture")) draw("pinned-picture", svg);
    },

    follow(job) {
      clearTimeout(pollTimer);
      if (job?.running) pollTimer = setTimeout(() => store("tick", Date.now()), POLL_PAUSE);
      if (job?.timeline) store("timeline", job.timeline);
    },
  };

  document.addEventListener("click", ({ target }) => {
    const chip = target.closest("#steps button");
    if (chip) go(Number(chip.dataset.step));
    else if (target.closest("#picture")) select(target.closest("[data-key]")?.dataset.key ?? null);
    else if (target.id === "previous" && cursor) go(cursor.step - 1);
    else if (target.id === "next" && cursor) go(cursor.step + 1);
    else if (target.id === "play") togglePlay();
    else if (target.id === "zoom") {
      target.setAttribute("aria-pressed", byId("panes").classList.toggle("zoomed"));
    }
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!cursor || event.altKey || event.ctrlKey || event.metaKey) return;
    // Text fields, radio buttons and open menus have their own use for these keys.
    if (target.closest("input:not([type=checkbox]), [role=dialog]")) return;
    const stops = { ArrowLeft: cursor.step - 1, ArrowRight: cursor.step + 1, Home: 0, End: steps };
    if (key in stops) go(stops[key]);
    else if (key === "Escape") select(null);
    else if (key === "Enter" && target.closest("#picture [data-key]")) select(target.dataset.key);
    else if (key === " " && !target.closest("header, aside, .bar")) togglePlay();
    else return;
    event.preventDefault();
  });

  // Refuse a large file before the browser reads it into memory.
  function checkSize(event) {
    const area = event.target.closest?.("#upload-area");
    const file = (event.dataTransfer ?? event.target).files?.[0];
    if (!area || !file || file.size <= Number(area.dataset.limit)) return;
    event.stopPropagation();
    event.preventDefault();
    if (event.type !== "drop") event.target.value = "";
    window.dash_clientside.set_props("message", { children: area.dataset.refusal });
  }
  document.addEventListener("change", checkSize, true);
  document.addEventListener("drop", checkSize, true);

  window.addEventListener("pagehide", () => tab && navigator.sendBeacon(`leave/${tab}`));
})();
