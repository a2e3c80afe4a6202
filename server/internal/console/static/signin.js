import { key } from './core/api.js';
import { h } from './core/dom.js';

/** signIn asks for a key. It leaves the URL alone, so a shared link opens afterwards. */
export function signIn(refusal, done) {
  // The input has no name, so that no submission could put the key in a URL.
  const input = h('input', { id: 'key', type: 'password', required: true, autocomplete: 'off', 'aria-describedby': 'refusal' });
  const problem = h('p.refusal', { id: 'refusal', role: 'alert' }, refusal && `The key was refused: ${refusal}`);
  const submit = (event) => {
    event.preventDefault();
    const secret = input.value.trim();
    if (!/^[!-~]{1,1000}$/.test(secret)) {
      problem.textContent = 'That is not a key: a key is one word of plain letters, digits and signs. Paste it again.';
      return;
    }
    key.set(secret);
    done();
  };
  return h('form.card.signin', { onsubmit: submit },
    h('h1', 'Sign in'),
    h('p', 'This server asks for a key. An operator can make one with ', h('code', 'taograph key create'), '.'),
    h('label', { for: 'key' }, 'Key'),
    input,
    problem,
    h('button.primary', 'Sign in'),
    h('p.small', 'The key stays in this tab, until you close it or sign out.'));
}
