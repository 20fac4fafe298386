import { el } from "./element.js";

/**
 * Fill `list` with an ARIA tab for each entry ({id, label}) and add their panels to `panels`.
 * `fill(id, panel)` is called when a tab is first shown. The address's #id chooses the tab.
 */
export function tabs(list, panels, entries, fill) {
  const all = entries.map(({ id, label }, index) => ({
    id,
    filled: false,
    tab: el(
      "button",
      {
        type: "button",
        role: "tab",
        id: `tab-${id}`,
        "aria-controls": `panel-${id}`,
        onclick: () => choose(index),
        onkeydown: (event) => step(event, index),
      },
      label,
    ),
    panel: el("section", { role: "tabpanel", id: `panel-${id}`, "aria-labelledby": `tab-${id}` }),
  }));

  function step(event, index) {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose((target + all.length) % all.length);
  }

  function choose(index) {
    history.replaceState(null, "", `#${all[index].id}`);
    showAddressed();
    all[index].tab.focus();
  }

  function showAddressed() {
    const shown = all.find(({ id }) => `#${id}` === location.hash) ?? all[0];
    for (const { tab, panel } of all) {
      panel.hidden = panel !== shown.panel;
      tab.ariaSelected = String(!panel.hidden);
      tab.tabIndex = panel.hidden ? -1 : 0;
    }
    if (!shown.filled) fill(shown.id, shown.panel);
    shown.filled = true;
  }

  list.append(...all.map(({ tab }) => tab));
  panels.append(...all.map(({ panel }) => panel));
  addEventListener("hashchange", showAddressed);
  showAddressed();
}

/** `listener` hears that a tab's panel may have been shown or hidden. */
export function onVisibilityChange(panel, listener) {
  new MutationObserver(listener).observe(panel, { attributeFilter: ["hidden"] });
}
