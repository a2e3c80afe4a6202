// D3 is published as a script that sets a global.
import '../lib/d3.js';

export default globalThis.d3;
