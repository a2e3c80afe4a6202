// Builds elements. A string is always text here: nothing in the console parses markup.

/** h('a.chip', {href}, 'text') makes an element. The attributes may be left out. */
export const h = (spec, ...rest) => build('http://www.w3.org/1999/xhtml', spec, rest);

/** svg is h for SVG. */
export const svg = (spec, ...rest) => build('http://www.w3.org/2000/svg', spec, rest);

function build(namespace, spec, rest) {
  const [tag, ...classes] = spec.split('.');
  const element = document.createElementNS(namespace, tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? '' : value);
  }
  element.classList.add(...classes);
  element.append(...flatten(rest));
  return element;
}

const present = (value) => value !== undefined && value !== null && value !== false;
const flatten = (children) => children.flat(Infinity).filter(present);

/** fill replaces an element's children. The focus passes to the new element with the same data-key. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...flatten(children));
  if (key) [...element.querySelectorAll('[data-key]')].find((e) => e.dataset.key === key)?.focus({ preventScroll: true });
}

export function setTitle(...parts) {
  document.title = [...parts, 'taograph'].filter(Boolean).join(' · ');
}
