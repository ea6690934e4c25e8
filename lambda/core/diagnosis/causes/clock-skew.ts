import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const clockSkew: CauseDefinition = {
  id: 'clock-skew',
  stage: 'boot',
  title: 'The clock is wrong',
  meaning: 'The machine’s clock is wrong, so certificates are not yet valid or signatures have expired.',
  replace: 'sibling',
  summaries: ['A clock is wrong: {detail}'],
  steps: {
    talos: ['Check time sync: `talosctl -n {node} time`'],
    any: [
      'Compare the clock with a good one, here and on the control plane: `date -u; chronyc tracking`',
      'Sync with 169.254.169.123, and start the bootstrap after time-sync.target.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /current time (?:.{0,40}is b(?:ef|e?\W*$)|19[67]\d)|(?<!or )(?:certificate|cert) (?:\S+ )?is not (?:yet valid|valid yet)/,
      /RequestTimeTooSkewed|Signature (?:expired|not yet current)|RequestExpired|Request has expired/,
      /Release file .{0,200}is not valid yet|difference between the request time and the (?:current|server's) time/,
      /certificate is not yet activated|Token used before issued|token (?:is )?not valid yet/,
    ),
    ...sign(
      /System clock wrong by -?\d{3}|clock (?:difference against peer|skew (?:too great|detected))|prober found high clock drift/,
    ),
    ...hint({ lasts: 120 }, /Waiting for time sync|time query error/),
  ],
};
