// The reply's framing, which the script writes and docs/collector.md describes.

export const REPLY_HEADER = '@joinwatch-collector 1';
export const REPLY_END = '@end';

/** SSM returns this many characters of a command's output, and drops the rest. */
export const REPLY_LIMIT = 24_000;

/** A copy of the lines that show a registration, sent first so that they outlive a cut. */
export const REGISTRATION_SECTION = 'registration';
