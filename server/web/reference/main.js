// The page at /reference: the daemon's OpenAPI document, for people to read.
import { byId, codeBlock, disclosure, el, fill, heading, prose, section } from '../common/dom.js';
import { resolved } from '../common/schema.js';
import { table } from '../common/tables.js';
import {
  fieldName,
  isComposite,
  joined,
  meaning,
  paragraphs,
  schemaEntry,
  typeText,
} from './schemas.js';

/** @typedef {Operation & {method: string, path: string, parameters: Parameter[]}} Route */

/**
 * @param {OpenApi} api
 * @returns {Route[]}
 */
function routesOf(api) {
  return Object.entries(api.paths).flatMap(([path, { parameters = [], ...operations }]) =>
    Object.entries(operations).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
      parameters: [...parameters, ...(operation.parameters ?? [])].map((p) => resolved(api, p)),
    })),
  );
}

/**
 * @param {OpenApi} api
 * @param {Message} body
 */
function requestBody(api, { content = {} }) {
  const kinds = Object.entries(content);
  const examples = kinds.flatMap(([type, { example, examples: named = {} }]) => [
    ...(example ? [{ name: type, value: example }] : []),
    ...Object.entries(named).map(([name, { value }]) => ({ name, value })),
  ]);
  return [
    table(
      'Request body',
      ['Body', 'Type', 'Meaning'],
      kinds.map(([type, { schema }]) => [
        el('code', {}, type),
        typeText(api, schema),
        prose(schema.description),
      ]),
      3,
    ),
    examples.map(({ name, value }) =>
      disclosure(
        `Example: ${name}`,
        codeBlock(typeof value === 'string' ? value : JSON.stringify(value, null, 2)),
      ),
    ),
  ];
}

/**
 * @param {OpenApi} api
 * @param {Route} route
 */
function routeEntry(api, route) {
  const replies = Object.entries(route.responses).map(([status, given]) => {
    const { description, content = {} } = resolved(api, given);
    const bodies = Object.entries(content).map(([type, { schema }]) =>
      schema.$ref ? typeText(api, schema) : type,
    );
    return [status === 'default' ? 'Others' : status, joined(bodies, ', '), prose(description)];
  });
  return el(
    'article',
    { id: route.operationId },
    el('h3', {}, route.summary),
    el('p', { class: 'route' }, el('b', {}, route.method), ' ', route.path),
    paragraphs(route.description),
    route.security?.length === 0 && el('p', {}, 'It needs no token.'),
    route.parameters.length > 0 &&
      table(
        'Parameters',
        ['Parameter', 'Type', 'Meaning'],
        route.parameters.map(({ name, in: place, schema, description }) => [
          fieldName(name, `in the ${place}`),
          typeText(api, schema),
          meaning({ ...resolved(api, schema), description }),
        ]),
        3,
      ),
    route.requestBody && requestBody(api, route.requestBody),
    table('Replies', ['Reply', 'Type', 'Meaning'], replies, 3),
  );
}

/**
 * @param {string} title
 * @param {string[][]} links each a target and a label
 */
function contentsList(title, links) {
  return [
    el('h2', { class: 'eyebrow' }, title),
    el(
      'ul',
      {},
      links.map(([id, label]) => el('li', {}, el('a', { href: `#${id}` }, label))),
    ),
  ];
}

/** @param {OpenApi} api */
function showReference(api) {
  const { info, tags, components } = api,
    routes = routesOf(api);
  const tagged = (/** @type {string} */ tag) => routes.filter((route) => route.tags.includes(tag));
  const schemas = Object.entries(components.schemas).filter(([, schema]) => isComposite(schema));
  fill(
    byId('main'),
    heading(`Version ${info.version}`, 'API reference', [info.summary]),
    paragraphs(info.description),
    el(
      'p',
      {},
      'A token goes in ',
      el('code', {}, 'Authorization: Bearer TOKEN'),
      '. ',
      prose(components.securitySchemes.token.description),
    ),
    tags.map(({ name, description }) =>
      section(
        name,
        prose(description),
        tagged(name).map((route) => routeEntry(api, route)),
      ),
    ),
    section(
      'Objects',
      '',
      schemas.map(([name, schema]) => schemaEntry(api, name, schema)),
    ),
  );
  fill(
    byId('contents'),
    tags.map(({ name }) =>
      contentsList(
        name,
        tagged(name).map((r) => [r.operationId, r.summary]),
      ),
    ),
    contentsList(
      'Objects',
      schemas.map(([name]) => [name, name]),
    ),
  );
  document.getElementById(location.hash.slice(1).split('/')[0])?.scrollIntoView();
}

fetch('v1/openapi.json')
  .then((reply) => reply.json())
  .then(showReference)
  .catch((error) =>
    fill(
      byId('main'),
      el('p', { class: 'notice failed', role: 'alert' }, `The reference did not load: ${error}`),
    ),
  );
