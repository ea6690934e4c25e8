// What has joined from a group: the healthy sibling of the guards, and the baseline for "what changed".
import * as z from 'zod';
import { launchSettingsSchema } from './launch-settings.js';

export const groupHistorySchema = z.object({
  cluster: z.string(),
  group: z.string(),
  lastJoinedAt: z.number(),
  /** Newest first. */
  joinedTemplates: z.array(z.string()),
  /** By instance type, the extended resources of its last usable Node, if that had any. */
  resources: z.record(z.string(), z.array(z.string())).default({}),
  /** The most recently launched instance that joined. */
  baseline: z.object({
    instanceId: z.string(),
    launchedAt: z.number(),
    template: z.string().nullable(),
    userDataHash: z.string().nullable(),
    blueprint: launchSettingsSchema,
  }),
});
export type GroupHistory = z.infer<typeof groupHistorySchema>;
