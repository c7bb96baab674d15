import js from '@eslint/js';
import globals from 'globals';

const PARSES_HTML = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  js.configs.recommended,
  {
    files: ['server/web/**/*.js'],
    languageOptions: { globals: { ...globals.browser, Chart: 'readonly' } },
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-restricted-properties': ['error', ...PARSES_HTML.map((property) => ({ property }))],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
