// The library: the diagnosis and the redaction, with no SDK and no I/O.
export { CAUSES, type Cause } from './core/diagnosis/catalogue.js';
export { diagnose } from './core/diagnosis/diagnose.js';
export type {
  CheckResult,
  Citation,
  Confidence,
  DiagnoseOptions,
  Diagnosis,
  Difference,
  Facts,
  Failure,
  LogSource,
  Replaceability,
  Stage,
  StageResult,
  UserRule,
} from './core/diagnosis/types.js';
export { redact } from './core/util/redact.js';
