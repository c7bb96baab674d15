// The daemon's messages name headers, routes and JSON fields. The page names its own controls.
import { capitalised, words } from '../common/format.js';

/** @type {Record<string, string>} */
const LABELS = {
  decimal: 'Decimal mark',
  footer: 'Footer rows',
  log_likelihood: 'Log-likelihood',
  na: 'Missing values',
  skip: 'Lines to skip',
  target_kl: 'Target KL',
};

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/GET \/v1\/\w+ lists them\./, 'It may have been deleted.'],
  [/, as in 'Content-Type: [^;]+; (charset=[\w-]+)'/, ', as in $1'],
  [/Add '; (charset=[\w-]+)' to Content-Type/, 'Give $1'],
  [/Send it with Content-Type application\/(?:x-)?(\w+)/, 'Give format=$1'],
  [/ in Content-Type/, ''],
  [/ or, if it is not compressed, leave out Content-Encoding/, ''],
  [/, such as \[?\{".*\}\]?\./, '.'],
  [/(?:[Tt]he option |(?<=give ))'(delimiter|na)'/, '`$1`'],
  [/list the column in 'categorical'/, 'tick it as “Categorical” in a job’s “More options”'],
  [/^"([a-z_]+)"(?= must| lists| is required)/, '`$1`'],
];

/** Quoted text is the user's, and comes before what may look like a setting inside it. */
const MENTION = new RegExp(
  [
    /"(?<field>[a-z_]+)": "?(?<choice>\w+)"?/,
    /(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)/,
    /\b(?<option>charset|decimal|delimiter|footer|format|header|skip|transpose)=(?<value>[\w-]+)/,
    /`(?<name>[a-z_]+)`(?! *[+*:~|)])/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/**
 * The label of a field's control.
 * @param {string} name
 */
export function labelOf(name) {
  return LABELS[name] ?? capitalised(words(name));
}

/** @param {string} message */
function rephrased(message) {
  return PHRASES.reduce((text, [phrase, plain]) => text.replace(phrase, plain), message);
}

/** @param {string} message */
export function reworded(message) {
  return rephrased(message).replace(MENTION, (whole, ...rest) => {
    const { field, choice, option, value, name } = rest.at(-1);
    if (name) return `“${labelOf(name)}”`;
    if (value === 'N') return `“${labelOf(option)}”`;
    return field || option ? `“${labelOf(field ?? option)}: ${choice ?? value}”` : whole;
  });
}

/**
 * The ways to read a file that a message proposes. A value is absent if the user must find it.
 * @param {string} message
 * @returns {{option: string, value?: string}[]}
 */
export function proposedReadings(message) {
  return [...rephrased(message).matchAll(MENTION)].flatMap(({ groups = {} }) => {
    const option = groups.option ?? groups.name;
    return option ? [{ option, value: groups.value === 'N' ? undefined : groups.value }] : [];
  });
}

/**
 * Its detail, and its line unless the detail names it.
 * @param {import('./refusal.js').PageProblem} problem
 */
export function problemText({ detail, line }) {
  const isPlaced = !line || new RegExp(`\\blines? ${line}\\b`, 'i').test(detail);
  return `${isPlaced ? '' : `Line ${line}: `}${reworded(detail)}`;
}
