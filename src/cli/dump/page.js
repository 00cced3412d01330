const having = (name, value, within = document) =>
  value ? [...within.querySelectorAll(`[data-${name}="${value}"]`)] : [];

// A value's uses and definitions, and the rows that come from the same bytecode and source line.
function follow(target) {
  const { value, block, site, line } = target.dataset;
  if (block) return [[], having("block", block, target.closest("section")).filter(row => row.matches("div"))];
  if (!value && !site) return [[], having("line", line)];
  const origins = value ? having("defines", value) : [target];
  const sites = new Set(origins.map(row => row.dataset.site));
  const lines = new Set(origins.map(row => row.dataset.line));
  const kin = [...sites].flatMap(site => having("site", site)).filter(row => !value || !row.dataset.defines);
  const source = [...lines].flatMap(line => having("line", line)).filter(row => row.matches(".source"));
  return [having("value", value), [...origins, ...kin, ...source]];
}

function reveal(row) {
  const section = row.closest("section");
  const offset = row.getBoundingClientRect().top - section.getBoundingClientRect().top;
  if (offset < 0 || offset > section.clientHeight - 20) section.scrollTop += offset - section.clientHeight / 3;
}

document.querySelector("main").addEventListener("click", event => {
  const target = event.target.closest("[data-value], [data-line], [data-block]");
  if (!target) return;
  document.querySelectorAll(".chosen, .related").forEach(old => old.classList.remove("chosen", "related"));
  const [chosen, related] = follow(target);
  chosen.forEach(value => value.classList.add("chosen"));
  related.forEach(row => row.classList.add("related"));
  for (const section of document.querySelectorAll("section")) {
    const first = section.querySelector(".related") ?? section.querySelector(".chosen");
    if (first && (target.dataset.block || !section.contains(target))) reveal(first);
  }
});

document.querySelector("aside.refuted")?.closest("details").scrollIntoView({ inline: "end", block: "nearest" });
