// The draft: what the fields show. It is read at the moment of use, so it is never stale.
window.explorerFields = function (form, onEdit) {
  "use strict";

  const { set_props: setProps } = window.dash_clientside;
  const keys = Object.keys(form.defaults);
  const calls = {}; // the text of the fields for rules, objectives and weights: see calls.py
  let offer = { menus: {}, columns: [], classes: [] };

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function pairsIn(key) {
    try {
      return JSON.parse(calls[key]).map(([name, given]) => [name, { ...given }]);
    } catch {
      return []; // empty, or a damaged address, which the server explains
    }
  }

  function store(key, pairs) {
    calls[key] = pairs.length ? JSON.stringify(pairs) : "";
    onEdit();
  }

  // Give a card to what was chosen in a menu, and empty the menu for the next choice.
  function choose(key, name) {
    setProps(`${key}-menu`, { value: null });
    store(key, [...(form.several[key] ? pairsIn(key) : []), [name, {}]]);
    drawCalls(key);
    document.querySelector(`#${key}-calls .call:last-of-type`).scrollIntoView({ block: "nearest" });
  }

  function drawCalls(key) {
    const holder = document.getElementById(`${key}-calls`);
    const menu = offer.menus[key] ?? {};
    const pairs = pairsIn(key);
    const cards = pairs.map(([name, given], i) => {
      const remove = make("button", { ariaLabel: `Remove ${name}` }, "×");
      remove.onclick = () => {
        store(key, pairs.filter((_, j) => j !== i));
        drawCalls(key);
        Object.assign(holder, { tabIndex: -1 }).focus(); // so that Tab goes on from here
      };
      const inputs = (menu[name]?.hints ?? []).map(([parameter, placeholder]) => {
        const input = make("input", { name: parameter, value: given[parameter] ?? "", placeholder });
        const list = { label: "classes", group: "columns", given: "columns" }[parameter];
        if (list) input.setAttribute("list", `${key}-${list}`);
        input.oninput = () => {
          given[parameter] = input.value;
          store(key, pairs);
        };
        return make("label", {}, make("span", {}, parameter), input);
      });
      const head = make("div", { title: menu[name]?.tip ?? "" }, make("b", {}, name), remove);
      return make("div", { className: "call" }, head, ...inputs);
    });
    const lists = ["classes", "columns"].map((list) =>
      make("datalist", { id: `${key}-${list}` }, ...offer[list].map((value) => make("option", { value }))),
    );
    const focused = document.activeElement;
    const place = [...holder.querySelectorAll("input")].indexOf(focused);
    holder.replaceChildren(...cards, ...lists);
    const successor = holder.querySelectorAll("input")[place];
    successor?.focus();
    successor?.setSelectionRange(focused.selectionStart, focused.selectionEnd);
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
  }

  function read() {
    const empty = (key) => (Array.isArray(form.defaults[key]) ? [] : "");
    const shown = (key) => calls[key] ?? window.dash_component_api.getLayout(key).props.value;
    return Object.fromEntries(keys.map((key) => [key, shown(key) || empty(key)]));
  }

  // Take the menus of a reply. The cards are drawn again only if those are new.
  function offerMenus({ props, menus, columns, classes }) {
    for (const [key, given] of Object.entries(props)) setProps(key, given);
    const before = JSON.stringify(offer);
    offer = { menus, columns, classes };
    if (JSON.stringify(offer) !== before) Object.keys(menus).forEach(drawCalls);
  }

  return { read, write, choose, offerMenus };
};
