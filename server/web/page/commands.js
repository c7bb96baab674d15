// A job as shell commands. The spec goes in a quoted here-document, where nothing is expanded. No
// line of it can be the word that ends it, because JSON keeps a string on one line.
import { codeBlock, el, section } from '../common/dom.js';
import { specText } from '../common/format.js';
import { hasToken } from './token.js';

/** @param {string} text */
function shellWord(text) {
  return /^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** @param {Job} job */
export function commandSection({ spec }) {
  const url = new URL('.', location.href).href.slice(0, -1);
  const input = `<<'JSON'\n${specText(spec, 0)}\nJSON\n`;
  const [clientToken, curlToken] = hasToken()
    ? [
        ' --token-file "$BCORE_TOKEN_FILE"',
        ' \\\n  -H "Authorization: Bearer $(cat "$BCORE_TOKEN_FILE")"',
      ]
    : ['', ''];
  const commands = {
    'bcore-client':
      `bcore-client --url ${shellWord(url)}${clientToken} \\\n` +
      `  submit - --report report.html ${input}`,
    curl:
      `curl ${shellWord(`${url}/v1/jobs`)}${curlToken} \\\n` +
      `  -H 'Content-Type: application/json' --data-binary @- ${input}`,
  };
  return section(
    'From a terminal',
    [
      'Either command runs this job again.',
      hasToken() && ' Set BCORE_TOKEN_FILE to the token’s file.',
    ],
    Object.entries(commands).map(([program, command]) =>
      el('div', { 'data-program': program }, el('h3', {}, program), codeBlock(command)),
    ),
  );
}
