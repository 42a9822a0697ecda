// The draft: what the fields show. It is read at the moment of use, so it is never stale.
window.explorerFields = function (form, onEdit) {
  "use strict";

  const { set_props: setProps } = window.dash_clientside;
  const keys = Object.keys(form.defaults);
  const calls = {}; // the text of the fields for rules, objectives and weights: see calls.py
  const remembered = {}; // the settings of each data set that was left
  let last = null;
  let offer = { menus: {}, columns: [], classes: [] };

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function drawCalls(key) {
    const holder = document.getElementById(`${key}-calls`);
    const menu = offer.menus[key] ?? {};
    let pairs = [];
    try {
      pairs = JSON.parse(calls[key]).map(([name, given]) => [name, { ...given }]);
    } catch {} // empty, or a damaged address, which the server explains
    const save = (redraw) => {
      calls[key] = pairs.length ? JSON.stringify(pairs) : "";
      if (redraw) drawCalls(key);
      onEdit();
    };
    const options = Object.entries(menu).map(([name, { tip }]) => make("option", { title: tip }, name));
    const prompt = make("option", { value: "" }, form.several[key] ? "Add…" : "Choose…");
    const select = make("select", { ariaLabel: holder.dataset.label }, prompt, ...options);
    select.onchange = () => {
      pairs = [...(form.several[key] ? pairs : []), [select.value, {}]];
      save(true);
    };
    const cards = pairs.map(([name, given], i) => {
      const remove = make("button", { ariaLabel: `Remove ${name}` }, "×");
      remove.onclick = () => save(pairs.splice(i, 1));
      const inputs = (menu[name]?.hints ?? []).map(([parameter, placeholder]) => {
        const input = make("input", { name: parameter, value: given[parameter] ?? "", placeholder });
        const list = { label: "classes", group: "columns", given: "columns" }[parameter];
        if (list) input.setAttribute("list", `${key}-${list}`);
        input.oninput = () => save(void (given[parameter] = input.value));
        return make("label", {}, make("span", {}, parameter), input);
      });
      const head = make("div", { title: menu[name]?.tip ?? "" }, make("b", {}, name), remove);
      return make("div", { className: "call" }, head, ...inputs);
    });
    const lists = ["classes", "columns"].map((list) =>
      make("datalist", { id: `${key}-${list}` }, ...offer[list].map((value) => make("option", { value }))),
    );
    holder.replaceChildren(make("label", {}, holder.dataset.label, select), ...cards, ...lists);
  }

  function write(values) {
    for (const [key, value] of Object.entries(values)) {
      if (key in form.several) {
        calls[key] = value;
        drawCalls(key);
      } else {
        // A dropdown drops any value that is not among its options.
        const { type, props } = window.dash_component_api.getLayout(key);
        const options = type === "Dropdown" ? [...(props.options ?? [])] : [];
        for (const item of type === "Dropdown" ? [value].flat().filter(Boolean) : []) {
          if (!options.some((option) => option.value === item)) options.push({ value: item, label: item });
        }
        setProps(key, type === "Dropdown" ? { value: value || null, options } : { value });
      }
    }
    last = { ...last, ...values };
  }

  function read() {
    const empty = (key) => (Array.isArray(form.defaults[key]) ? [] : "");
    const shown = (key) => calls[key] ?? window.dash_component_api.getLayout(key).props.value;
    const before = last;
    last = Object.fromEntries(keys.map((key) => [key, shown(key) || empty(key)]));
    if (before && before.data !== last.data) {
      remembered[before.data] = before;
      const own = remembered[last.data] ?? form.perData;
      write(Object.fromEntries(Object.keys(form.perData).map((key) => [key, own[key]])));
    }
    return last;
  }

  // Take the menus of a reply. They are drawn only if new, or a field would lose the caret.
  function offerMenus({ props, menus, columns, classes }) {
    for (const [key, given] of Object.entries(props)) setProps(key, given);
    const before = JSON.stringify(offer);
    offer = { menus, columns, classes };
    if (JSON.stringify(offer) !== before) Object.keys(menus).forEach(drawCalls);
  }

  function replace(draft) {
    if (last) remembered[last.data] = last;
    write(draft);
  }

  return { read, replace, offerMenus };
};
