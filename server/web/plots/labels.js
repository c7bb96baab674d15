// Long names, made short enough for an axis.

/**
 * @param {string} name
 * @param {number} room
 */
function withoutMiddle(name, room) {
  const letters = [...name],
    half = Math.floor(room / 2);
  return letters.length > room
    ? [...letters.slice(0, half), '…', ...letters.slice(-half)].join('')
    : name;
}

/** @param {string[]} names */
function sharedStart([first, ...others]) {
  const letters = [...first],
    rest = others.map((name) => [...name]);
  const end = letters.findIndex((letter, i) => rest.some((name) => name[i] !== letter));
  return end < 0 ? letters.length : end;
}

/**
 * Labels of about `room` letters, no two alike. Names that would meet show the part where they
 * first differ, and failing that their position.
 * @param {string[]} names
 * @param {number} room
 */
export function distinctLabels(names, room) {
  const ends = names.map((name) => withoutMiddle(name, room)),
    third = Math.floor(room / 3);
  const labels = names.map((name, i) => {
    const alike = names.filter((_, other) => ends[other] === ends[i]);
    if (alike.length === 1 || ends[i] === name) return ends[i];
    const letters = [...name],
      differing = letters.slice(Math.max(sharedStart(alike) - third, third)).join('');
    return `${letters.slice(0, third).join('')}…${withoutMiddle(differing, 2 * third + 4)}`;
  });
  return labels.map((label, i) =>
    labels.indexOf(label) === labels.lastIndexOf(label) ? label : `${label} (${i + 1})`,
  );
}
