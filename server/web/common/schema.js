// Reading the daemon's OpenAPI document, from which the forms and the reference are drawn.

/**
 * Follows a $ref. What stands beside it, such as a description, wins.
 * @template {{$ref?: string}} Part
 * @param {OpenApi} api
 * @param {Part} part
 * @returns {Part}
 */
export function resolved(api, part) {
  if (!part.$ref) return part;
  const [group, name] = part.$ref.split('/').slice(-2);
  return { .../** @type {Record<string, any>} */ (api.components)[group][name], ...part };
}

/** @param {Schema} schema */
export function typesOf(schema) {
  return [schema.type ?? []].flat().filter((type) => type !== 'null');
}

/** @param {Schema} schema */
export function choicesOf(schema) {
  return (schema.enum ?? []).filter((choice) => choice !== null);
}
