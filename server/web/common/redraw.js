// Parts that are drawn again: after a choice, and for paper, where nothing can be paged or opened.
import { el, fill } from './dom.js';

/** @type {HTMLDetailsElement[]} */
let openedForPaper = [];

export function isPrinting() {
  return document.documentElement.classList.contains('printing');
}

/** @param {Element} part */
export function redraw(part) {
  part.dispatchEvent(new Event('redraw'));
}

/** @param {() => Content} draw */
export function redrawable(draw) {
  const part = el('div', { class: 'redrawable', redraw: () => fill(part, draw()) }, draw());
  return part;
}

/**
 * A canvas is drawn before the browser lays out the paper, so the class sets the paper's width.
 * @param {boolean} printing
 */
function drawFor(printing) {
  if (printing === isPrinting()) return;
  document.documentElement.classList.toggle('printing', printing);
  if (printing) {
    openedForPaper = [...document.querySelectorAll('details')].filter(({ open }) => !open);
  }
  for (const details of openedForPaper) details.open = printing;
  for (const part of document.querySelectorAll('.redrawable')) {
    if (part.isConnected) redraw(part); // else an outer part has replaced it
  }
}

addEventListener('beforeprint', () => drawFor(true));
addEventListener('afterprint', () => drawFor(false));
