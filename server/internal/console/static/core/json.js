// JSON whose numbers keep every digit.

/** Exact is a number that JavaScript would write differently, such as a 64-bit integer. */
export class Exact {
  constructor(source) {
    this.source = source;
  }
  toString() {
    return this.source;
  }
  toJSON() {
    return JSON.rawJSON?.(this.source) ?? this.source;
  }
}

export const parse = (text) => JSON.parse(text, revive);

function revive(_, value, context) {
  if (typeof value !== 'number') return value;
  // An old browser gives no source text, so a number that it may have rounded is marked.
  const source = context?.source ?? (Math.abs(value) > Number.MAX_SAFE_INTEGER ? `≈${value}` : String(value));
  return source === String(value) ? value : new Exact(source);
}
