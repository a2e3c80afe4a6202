import { h } from '../core/dom.js';
import { change, param } from '../core/route.js';
import { icon } from './icons.js';

/** Filter is a text box that keeps a parameter of the URL up with what is typed. */
export class Filter {
  #typing;

  constructor(name, label, signal, { plain = false } = {}) {
    const commit = () => {
      this.#typing = undefined;
      // Back undoes a search as a whole, not letter by letter.
      if (!signal.aborted) change({ [name]: this.input.value, page: '', cursor: '' }, { replace: param(name) !== '' });
    };
    const wait = () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(commit, 200);
    };
    this.name = name;
    this.input = h('input', { type: 'search', name, placeholder: label, 'aria-label': label, autocomplete: 'off', spellcheck: 'false', oninput: wait });
    this.element = plain ? this.input : h('div.field', icon('search'), this.input);
  }

  update() {
    if (!this.#typing && this.input.value !== param(this.name)) this.input.value = param(this.name);
  }
}
