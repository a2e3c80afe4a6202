// Numbers, sizes and times as people read them.

const whole = new Intl.NumberFormat('en-GB');
const rough = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const moment = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

export const count = (n) => whole.format(n);
export const compact = (n) => rough.format(n);
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.floor(share * 1000 + 1e-6) / 10}%`;

/** figure is a dash for what nothing measured. */
export const figure = (value, format) => (Number.isFinite(value) ? format(value) : '–');

const threeDigits = (n) => (n >= 100 ? count(Math.round(n)) : Number(n.toPrecision(3)));

export function bytes(n) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  const power = n < 1 ? 0 : Math.floor(Math.log2(n) / 10);
  return `${threeDigits(n / 1024 ** power)} ${units[power]}`;
}

export function duration(seconds) {
  const units = [[3600, 'h'], [60, 'min'], [1, 's'], [1e-3, 'ms'], [1e-6, 'µs']];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1e-3, 'ms'];
  return `${threeDigits(seconds / size)} ${unit}`;
}

/** time takes RFC 3339 or milliseconds, and gives the browser's local time. */
export function time(when) {
  const date = new Date(when);
  return Number.isNaN(date.getTime()) ? String(when) : moment.format(date);
}

/** shorten takes the middle out of a long text, since ids tend to differ at their ends. */
export function shorten(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const half = Math.floor((most - 1) / 2);
  return `${letters.slice(0, half).join('')}…${letters.slice(-half).join('')}`;
}
