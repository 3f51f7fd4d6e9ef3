export { azureRedactor, type AzureOptions, type AzureProfile } from './azure';
export { redactorFromEnv, type GuardrailsOptions, type GuardrailsProfile } from './from-env';
export { googleRedactor, type GoogleOptions, type GoogleProfile } from './google';
export { localRedactor } from './local';
export type { RedactOptions, Redactor } from './redactor';
export type { Credential } from './service';
