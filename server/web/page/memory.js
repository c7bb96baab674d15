// What was typed into a view's forms, kept for as long as the browser's tab.

/** @typedef {{recall: () => Draft, keep: (values: Draft) => void, forget: () => void}} Memory */

/**
 * @param {string} address of the view
 * @returns {Memory}
 */
export function memoryOf(address) {
  const key = `bcore-form ${address}`;
  const recall = () => JSON.parse(sessionStorage.getItem(key) ?? '{}');
  return {
    recall,
    keep: (values) => sessionStorage.setItem(key, JSON.stringify({ ...recall(), ...values })),
    forget: () => sessionStorage.removeItem(key),
  };
}
