import * as z from 'zod';
import { alertSchema } from '../model/alert.js';

/** The published schema. As `input`, it admits fields that a later release adds. */
export function alertJsonSchema(): object {
  const published = alertSchema.meta({
    title: 'joinwatch alert, version 1',
    description: "One change of an incident, with the incident's whole state. Later releases may add fields.",
  });
  return z.toJSONSchema(published, { io: 'input', target: 'draft-7' });
}
