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
  // Step null is the last step. `pinned` holds the settings from which the pin can be made again.
  let view = { run: null, step: null, selected: null, pin: null, pinned: null };
  let before = null; // the draft and the columns of the last reply to an action
  let frame = null; // the last answer to `look`
  let sent = null; // the draft that the server saw last, as JSON
  let unsent = false; // whether an edit failed to reach the server
  let serial = 0; // of the last action
  let settled = 0; // actions up to this one may no longer change the run on show
  let uploading = Promise.resolve();
  let [begun, playing, pressing, looking] = Array(4).fill(false);
  const painted = {};
  const narrow = matchMedia("(max-width: 1120px)");

  // The server is away, or was restarted with another token. The page tries until that passes.
  class Unreachable extends Error {}

  async function request(path, options) {
    const prefix = JSON.parse(byId("_dash-config").textContent).requests_pathname_prefix;
    const response = await fetch(prefix + path, options).catch(() => null);
    if (!response) throw new Unreachable(SILENT);
    if (response.status === 403) throw new Unreachable(await response.text());
    say("silence", "");
    if (!response.ok) throw new Error((await response.text()) || response.statusText);
    return response;
  }

  function report(error) {
    if (!(error instanceof Unreachable)) return say("message", error.message);
    say("silence", `${error.message} This page keeps trying.`);
    clearTimeout(lookTimer);
    lookTimer = setTimeout(view.run ? look : open, RETRY_PAUSE);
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
      const { pin, pinned } = view;
      const state = { tab, serial, session, run: from, pin, pinned, before: more.draft && before };
      const reply = await post("act", { action, ...state, ...more });
      unsent = false;
      if (view.pin === pin && reply.pin !== pin) view = { ...view, pin: reply.pin };
      const current = mine === serial && (!more.draft || more.draft.data === fields.read().data);
      if (current) {
        session = reply.session;
        const draft = { ...(reply.draft ?? more.draft), ...reply.changed };
        // A file that cannot be read changes nothing, so a corrected one inherits the settings.
        if (reply.columns.length || !before) before = { draft, columns: reply.columns };
        fields.write({ ...reply.draft, ...reply.changed });
        fields.offerMenus(reply);
        sent = JSON.stringify(reply.draft ? fields.read() : draft);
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
        view = { ...view, run: reply.run, step: action === "open" ? view.step : null, selected: null };
      }
      if (begun) keepDraft();
      look();
    } catch (error) {
      sent = null;
      unsent = action !== "open" && error instanceof Unreachable;
      if (action === "open" && error instanceof Unreachable) view = { ...view, run: null };
      report(error);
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
    const [run, pin, pinned] = ["run", "pin", "pinned"].map((key) => address.get(key));
    view = { run, step, selected: null, pin, pinned };
    settled = serial;
    setPlaying(false);
    return act("open", { query });
  }

  // Open the address, and keep what was typed since.
  async function reopen() {
    const draft = history.state?.draft;
    await open();
    if (draft) fields.write(draft);
    begun = true;
    edited();
  }

  // One request at a time, so that a slow server slows the page down but is never flooded.
  async function look() {
    clearTimeout(lookTimer);
    if (looking || !view.run) return;
    const asked = view;
    looking = true;
    try {
      const reply = await post("look", { ...asked, draft: fields.read() });
      if (reply?.polling) lookTimer = setTimeout(look, POLL_PAUSE);
      if (asked === view && reply) paint(reply);
      else if (asked === view) return void reopen(); // the run is gone, but the address has its settings
      if (unsent) edited();
    } catch (error) {
      report(error);
    } finally {
      looking = false;
    }
    if (asked !== view) look();
  }

  function paint(reply) {
    frame = { ...reply, run: view.run };
    if (view.pin && !reply.pinned) say("notice", "The server no longer holds the pinned run.");
    // Changed in place, as another object would count as another view.
    Object.assign(view, { pin: reply.pinned && view.pin, pinned: reply.pinned });
    const holder = byId("picture");
    const changed = (key, value) => painted[key] !== (painted[key] = JSON.stringify(value));
    for (const [id, props] of Object.entries(reply.props)) if (changed(id, props)) setProps(id, props);
    document.body.classList.toggle("comparing", Boolean(view.pin));
    arrange();
    const focused = holder.contains(document.activeElement) && document.activeElement.dataset.key;
    for (const [id, svg] of Object.entries(reply.pictures)) if (changed(id, svg)) draw(byId(id), svg);
    for (const box of holder.querySelectorAll("[data-key]")) {
      Object.assign(box, { tabIndex: 0, role: "button" });
      box.classList.toggle("selected", box.dataset.key === view.selected);
      if (box.dataset.key === focused) box.focus({ preventScroll: true });
    }
    byId("search").disabled = byId("solve").disabled = reply.running;
    byId("cancel").disabled = !reply.running;
    Object.assign(holder.dataset, { run: view.run, step: reply.step, running: reply.running });

    const step = view.step === null ? "" : `&step=${reply.step + 1}`;
    const address = `?run=${view.run}${step}&${reply.query}${pinInAddress()}`;
    if (changed("address", [address, location.search])) history.replaceState(history.state, "", address);
    if (playing && reply.step === reply.steps - 1) setPlaying(false);
    if (playing) playTimer ??= setTimeout(() => move(reply.step + 1), PLAY_PAUSE);
  }

  function pinInAddress() {
    return view.pin ? `&${new URLSearchParams({ pin: view.pin, pinned: view.pinned ?? "" })}` : "";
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
    const query = `?run=${run}${pinInAddress()}`;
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

  const CLICKS = {
    "#search, #solve": (button) => press(button.id),
    "#cancel": () => post("cancel", { run: frame.run }).catch(report),
    "#dismiss": () => say("notice", ""),
    "#revert": () => open(),
    "#runs button": (button) => visit(button.dataset.run),
    "#steps button": (button) => go(Number(button.dataset.step)),
    "#picture": (_, target) => select(target.closest("[data-key]")?.dataset.key ?? null),
    "#previous": () => go(here() - 1),
    "#next": () => go(here() + 1),
    "#play": togglePlay,
    "#pin": () => show({ pin: view.step === null ? frame.run : `${frame.run}.${frame.step}` }),
    "#unpin": () => show({ pin: null }),
    "#zoom": (button) => (button.ariaPressed = byId("panes").classList.toggle("zoomed")),
    "[id^=save-]": (button) => download(button.value).catch(report),
  };

  document.addEventListener("click", ({ target }) => {
    for (const [selector, handle] of Object.entries(CLICKS)) {
      const found = target.closest(selector);
      if (found && (frame || found.matches(".primary, #dismiss"))) handle(found, target);
    }
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!frame || event.altKey || event.ctrlKey || event.metaKey) return;
    // Text fields, radio buttons and open menus have their own use for these keys.
    if (target.closest("input:not([type=checkbox]), [role=dialog]")) return;
    const stops = { ArrowLeft: here() - 1, ArrowRight: here() + 1, Home: 0, End: frame.steps };
    if (key in stops) go(stops[key]);
    else if (key === "Escape") select(null);
    else if (key === "Enter" && target.closest("#picture [data-key]")) select(target.dataset.key);
    else if (key === " " && !target.closest("header, aside, .bar, #refusal, #news")) togglePlay();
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

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.explorer = {
    edited(...values) {
      if (begun) edited();
      if (form) return;
      form = values.at(-1);
      fields = window.explorerFields(form, edited);
      // Dash draws the steps some time after it is given them.
      const changes = { subtree: true, childList: true, attributeFilter: ["aria-current"] };
      new MutationObserver(revealStep).observe(byId("steps"), changes);
      arrange();
      reopen();
    },
    chosen(...names) {
      Object.keys(form?.several ?? {}).forEach((key, i) => names[i] && fields.choose(key, names[i]));
    },
  };
})();
