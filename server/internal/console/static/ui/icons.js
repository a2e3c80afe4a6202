import { svg } from '../core/dom.js';

const paths = {
  search: 'M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.6-1.4L14 14',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  chevron: 'm6 3.5 4.5 4.5L6 12.5',
  out: 'M2.5 8h11M9.5 4l4 4-4 4',
  in: 'M13.5 8h-11M6.5 4l-4 4 4 4',
  both: 'M2 8h12M5 5 2 8l3 3M11 5l3 3-3 3',
  table: 'M3.5 2.5h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1ZM2.5 6.2h11M6.5 6.2v7.3',
  column: 'M6 2.5h4a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1ZM5 6.2h6M5 9.8h6',
  process: 'M9 1.8 3.5 9H8l-1 5.2L12.5 7H8Z',
  term: 'M3.5 12.5v-9a1 1 0 0 1 1-1h8v9h-8a1 1 0 0 0 0 2h8M6 5.5h4',
  other: 'm8 2 5.5 3v6L8 14l-5.5-3V5ZM2.5 5 8 8l5.5-3M8 8v6',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
