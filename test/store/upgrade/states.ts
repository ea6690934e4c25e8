// Finds the states that the release's own schemas allow and no fixture holds. A state is one value of an enum or a
// boolean, a nullable field being null or set, or a list being empty or filled.

/** These only copy what EC2, a diagnosis, a guard or an alert said, so the search does not go inside them. */
const COPIES = /\.(instance|diagnosis|changes|gaps|alert|listed|brakes)$/;

function* missing(path, schema, values) {
  const { type, innerType, element, shape } = schema.def;
  const lacks = (state, isIt) => (values.some(isIt) ? [] : [`${path}: ${state}`]);
  if (type === 'nullable') {
    yield* lacks('null', (value) => value === null);
    yield* lacks('set', (value) => value !== null);
    yield* missing(
      path,
      innerType,
      values.filter((value) => value !== null),
    );
  } else if (type === 'array') {
    yield* lacks('empty', (value) => value.length === 0);
    yield* lacks('filled', (value) => value.length > 0);
    if (!COPIES.test(path)) yield* missing(path, element, values.flat());
  } else if (type === 'object' && !COPIES.test(path)) {
    for (const [key, field] of Object.entries(shape))
      yield* missing(
        `${path}.${key}`,
        field,
        values.map((value) => value[key]),
      );
  } else if (type === 'enum' || type === 'boolean') {
    for (const option of schema.options ?? [true, false]) yield* lacks(option, (value) => value === option);
  }
}

export function missingStates({ WATCH, OPEN_INCIDENT, CLUSTER_ITEM }, items) {
  const bodies = (prefix) => items.filter(({ sk }) => sk.startsWith(prefix)).map(({ body }) => body);
  return [
    ...missing('watch', WATCH.schema, bodies('watch#')),
    ...missing('incident', OPEN_INCIDENT.schema, bodies('incident#')),
    ...missing('cluster', CLUSTER_ITEM.schema, bodies('cluster')),
  ];
}
