// Builds elements. Strings always become text nodes, so nobody's label is ever read as markup.

/** `tag` may carry classes, as in "p.muted.small". A property that starts with "on" listens. */
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  fill(element, ...children);
  for (const [property, value] of Object.entries(properties)) {
    if (property.startsWith("on")) element.addEventListener(property.slice(2), value);
    else if (value !== undefined) element[property] = value;
  }
  return element;
}

export function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const entry of Object.entries(attributes)) element.setAttribute(...entry);
  return fill(element, ...children);
}

/** Replaces the children. Lists are flattened, and what is false or missing is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Makes these the children, without moving those that stay: that would take their focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => {
    const there = parent.children[index] ?? null;
    if (there !== child) parent.insertBefore(child, there);
  });
}

/** An <img> and a function that puts a blob in it. */
export function picture(properties) {
  const element = h("img", properties);
  const release = () => URL.revokeObjectURL(element.src);
  element.onload = element.onerror = release;
  return [element, (blob) => {
    release();
    element.src = URL.createObjectURL(blob);
  }];
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const section = (title, ...children) =>
  h("section.stack", {}, h("h2", {}, title), children);

export const facts = (entries) => h("dl", {}, Object.entries(entries).map(
  ([name, value]) => value !== null && [h("dt", {}, name), h("dd", {}, String(value))]));
