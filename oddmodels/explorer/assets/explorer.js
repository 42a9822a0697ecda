// The browser's share of the explorer. The address names what is on show: a run, a step and a pin.
// `act` sends the draft and may lead to another run; `look` fetches what the address names.
(function () {
  "use strict";

  const EDIT_PAUSE = 350; // milliseconds after the last keystroke
  const PLAY_PAUSE = 700;
  const POLL_PAUSE = 400;
  const RETRY_PAUSE = 1000;
  const SILENT = "The server does not answer.";

  const byId = (id) => document.getElementById(id);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const say = (id, text) => (byId(id).textContent = text);
  const tab = crypto.getRandomValues(new Uint32Array(4)).join("");

  let form, fields, editTimer, playTimer, lookTimer;
  let session = tab;
  let view = { run: null, step: null, selected: null, pin: null }; // step null is the best step
  let frame = null; // the last answer to `look`
  let sent = null; // the draft that the server saw last, as JSON
  let serial = 0; // of the last action
  let settled = 0; // actions up to this one may no longer change the run on show
  let uploading = Promise.resolve();
  let [begun, playing, pressing, looking, failing] = Array(5).fill(false);
  const painted = {};
  const narrow = matchMedia("(max-width: 1120px)");

  async function request(path, options) {
    const response = await fetch(path, options).catch(() => Promise.reject(new Error(SILENT)));
    if (!response.ok) throw new Error((await response.text()) || SILENT);
    return response;
  }

  async function post(path, body) {
    const headers = { "Content-Type": "application/json" };
    return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }

  async function act(action, more = { draft: fields.read() }) {
    clearTimeout(editTimer);
    const [mine, from] = [++serial, view.run];
    sent = JSON.stringify(more.draft);
    byId("busy").className = "on";
    try {
      const reply = await post("act", { action, tab, serial, session, run: from, ...more });
      const current = mine === serial && (!more.draft || more.draft.data === fields.read().data);
      if (current) {
        session = reply.session;
        fields.replace({ ...reply.draft, ...reply.changed });
        fields.offerMenus(reply);
        sent = JSON.stringify(reply.draft ? fields.read() : { ...more.draft, ...reply.changed });
        say("message", reply.message);
        say("notice", reply.notice);
        if (/“(?!Target)/.test(reply.message)) byId("reading").open = true;
        if (reply.lost) view = { ...view, run: null };
      }
      const pressed = action === "search" || action === "solve";
      const leads = reply.run && reply.run !== from && reply.run !== view.run;
      if (leads && mine > settled && (pressed || current)) {
        settled = mine;
        if (view.run && action !== "open") history.pushState(null, "", location.href);
        setPlaying(false);
        view = { ...view, run: reply.run, step: null, selected: null };
      }
      if (begun) keepDraft();
      look();
    } catch (error) {
      sent = null;
      say("message", error.message);
      if (action === "open" && error.message === SILENT) setTimeout(open, RETRY_PAUSE, more.query);
    } finally {
      if (mine === serial) byId("busy").className = "";
    }
  }

  // So that a reload keeps even what was half typed.
  const keepDraft = () => history.replaceState({ draft: fields.read() }, "");

  function edited() {
    clearTimeout(editTimer);
    keepDraft();
    if (JSON.stringify(fields.read()) !== sent) editTimer = setTimeout(() => act("edit"), EDIT_PAUSE);
  }

  async function press(action) {
    if (pressing) return;
    pressing = true;
    await uploading;
    await act(action);
    pressing = false;
  }

  function open(query = location.search) {
    const address = new URLSearchParams(query);
    const step = address.has("step") ? address.get("step") - 1 : null;
    view = { run: address.get("run"), step, selected: null, pin: address.get("pin") };
    settled = serial;
    setPlaying(false);
    return act("open", { query });
  }

  // One request at a time, so that a slow server slows the page down but is never flooded.
  async function look() {
    clearTimeout(lookTimer);
    if (looking || !view.run) return;
    const asked = view;
    looking = true;
    try {
      const reply = await post("look", { ...asked, draft: fields.read() });
      if (failing) say("notice", "");
      failing = false;
      if (reply?.polling) lookTimer = setTimeout(look, POLL_PAUSE);
      if (asked === view && reply) paint(reply);
      else if (asked === view) return void open(); // the run is gone, but the address has its settings
    } catch (error) {
      failing = true;
      say("notice", `${error.message} Trying again.`);
      lookTimer = setTimeout(look, RETRY_PAUSE);
    } finally {
      looking = false;
    }
    if (asked !== view) look();
  }

  function paint(reply) {
    frame = { ...reply, run: view.run };
    const holder = byId("picture");
    const changed = (key, value) => painted[key] !== (painted[key] = JSON.stringify(value));
    for (const [id, props] of Object.entries(reply.props)) if (changed(id, props)) setProps(id, props);
    document.body.classList.toggle("comparing", Boolean(reply.pictures["pinned-picture"]));
    arrange();
    const focused = holder.contains(document.activeElement) && document.activeElement.dataset.key;
    for (const [id, svg] of Object.entries(reply.pictures)) if (changed(id, svg)) draw(byId(id), svg);
    for (const box of holder.querySelectorAll("[data-key]")) {
      Object.assign(box, { tabIndex: 0, role: "button" });
      box.classList.toggle("selected", box.dataset.key === view.selected);
      if (box.dataset.key === focused) box.focus({ preventScroll: true });
    }
    if (changed("cursor", [view.run, reply.step])) requestAnimationFrame(revealStep);
    byId("search").disabled = byId("solve").disabled = reply.running;
    byId("cancel").disabled = !reply.running;
    Object.assign(holder.dataset, { run: view.run, step: reply.step, running: reply.running });

    const step = view.step === null ? "" : `&step=${reply.step + 1}`;
    const pin = view.pin ? `&pin=${encodeURIComponent(view.pin)}` : "";
    const address = `?run=${view.run}${step}${pin}&${reply.query}`;
    if (changed("address", [address, location.search])) history.replaceState(history.state, "", address);
    if (playing && reply.step === reply.steps - 1) setPlaying(false);
    if (playing) playTimer ??= setTimeout(() => move(reply.step + 1), PLAY_PAUSE);
  }

  function arrange() {
    document.body.classList.toggle("below", narrow.matches || document.body.matches(".comparing"));
  }

  function revealStep() {
    const chip = document.querySelector("#steps [aria-current=step]");
    if (chip) byId("steps").scrollLeft = chip.offsetLeft - byId("steps").clientWidth / 2;
  }

  // The library escapes all text in its SVG.
  function draw(holder, svg) {
    holder.innerHTML = svg;
    const picture = holder.firstElementChild;
    if (!picture) return;
    picture.role = "group";
    for (const side of ["width", "height"]) {
      picture.style.setProperty(`--${side}`, `${picture.getAttribute(side)}px`);
    }
    holder.scrollLeft = (holder.scrollWidth - holder.clientWidth) / 2;
  }

  function show(changes) {
    view = { ...view, ...changes };
    look();
  }

  function move(step) {
    playTimer = null;
    show({ step: Math.max(0, Math.min(frame.steps - 1, step)), selected: null });
  }

  function setPlaying(on) {
    playing = on;
    playTimer = void clearTimeout(playTimer);
    byId("play").setAttribute("aria-pressed", on);
  }

  const here = () => view.step ?? frame.step;
  const go = (step) => (setPlaying(false), move(step));
  const select = (key) => (setPlaying(false), show({ selected: key === view.selected ? null : key }));

  function togglePlay() {
    setPlaying(!playing && frame.steps > 1);
    if (playing) move(here() === frame.steps - 1 ? 0 : here() + 1);
  }

  function visit(run) {
    const query = `?run=${run}${view.pin ? `&pin=${encodeURIComponent(view.pin)}` : ""}`;
    if (run !== view.run) history.pushState(null, "", query);
    open(query);
  }

  async function download(kind) {
    const response = await request(`download/${frame.run}/${frame.step}/${kind}`);
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition").split("filename=")[1];
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  async function upload(file) {
    if (file.size > form.limit) throw new Error(form.refusal);
    const query = new URLSearchParams({ name: file.name, session });
    const option = await (await request(`upload?${query}`, { method: "PUT", body: file })).json();
    const { options = [] } = window.dash_component_api.getLayout("data").props;
    setProps("data", { options: [option, ...options], value: option.value });
  }

  const report = (error) => say("message", error.message);
  const CLICKS = {
    "#search, #solve": (button) => press(button.id),
    "#cancel": () => post("cancel", { run: frame.run }).catch(report),
    "#revert": () => open(),
    "#runs button": (button) => visit(button.dataset.run),
    "#steps button": (button) => go(Number(button.dataset.step)),
    "#picture": (_, target) => select(target.closest("[data-key]")?.dataset.key ?? null),
    "#previous": () => go(here() - 1),
    "#next": () => go(here() + 1),
    "#play": togglePlay,
    "#pin": () => show({ pin: `${frame.run}.${frame.step}` }),
    "#unpin": () => show({ pin: null }),
    "#zoom": (button) => (button.ariaPressed = byId("panes").classList.toggle("zoomed")),
    "[id^=save-]": (button) => download(button.value).catch(report),
  };

  document.addEventListener("click", ({ target }) => {
    for (const [selector, handle] of Object.entries(CLICKS)) {
      const found = target.closest(selector);
      if (found && (frame || found.matches(".primary"))) handle(found, target);
    }
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!frame || event.altKey || event.ctrlKey || event.metaKey) return;
    // Text fields, radio buttons and open menus have their own use for these keys.
    if (target.closest("input:not([type=checkbox]), select, [role=dialog]")) return;
    const stops = { ArrowLeft: here() - 1, ArrowRight: here() + 1, Home: 0, End: frame.steps };
    if (key in stops) go(stops[key]);
    else if (key === "Escape") select(null);
    else if (key === "Enter" && target.closest("#picture [data-key]")) select(target.dataset.key);
    else if (key === " " && !target.closest("header, aside, .bar, #refusal")) togglePlay();
    else return;
    event.preventDefault();
  });

  // The file goes to the server as it is, before Dash would read it into the page's memory.
  function takeFile(event) {
    const file = (event.dataTransfer ?? event.target).files?.[0];
    if (!file || !event.target.closest("#upload")) return;
    event.stopPropagation();
    event.preventDefault();
    uploading = upload(file).catch(report);
    if (event.type !== "drop") uploading.then(() => (event.target.value = ""));
  }
  document.addEventListener("change", takeFile, true);
  document.addEventListener("drop", takeFile, true);
  narrow.addEventListener("change", arrange);
  window.addEventListener("popstate", () => open());

  async function begin() {
    const draft = history.state?.draft;
    arrange();
    await open();
    if (draft) fields.replace(draft);
    begun = true;
    edited();
  }

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.explorer = {
    edited(...values) {
      if (begun) edited();
      if (form) return;
      form = values.at(-1);
      fields = window.explorerFields(form, edited);
      begin();
    },
  };
})();
