import { checkKeys, invalidOption } from '../../errors/options';
import { below } from '../post';
import { mask, type Finding } from './findings';
import type { Redactor } from './redactor';
import { remoteRedactor, wellFormed } from './remote';
import { checkCredential, checkNames, Service, type Credential } from './service';

export interface GoogleProfile {
  readonly project?: string;
  /** `global` by default. */
  readonly location?: string;
  /** Such as `PERSON_NAME`. By default, the template's or those that Google chooses. */
  readonly infoTypes?: readonly string[];
  /** What to look for: a template's id in the project, or its full resource name. */
  readonly inspectTemplate?: string;
  /** What to put in a finding's place, named in the same way. By default, `[INFO_TYPE]`. */
  readonly deidentifyTemplate?: string;
}

export interface GoogleOptions extends GoogleProfile {
  readonly project: string;
  /** An OAuth token. These expire, so a long-lived program gives a function. */
  readonly accessToken: Credential;
  /** `https://dlp.googleapis.com` by default. */
  readonly endpoint?: string;
  /** For each request; 10,000. */
  readonly timeoutMs?: number;
}

interface Answer {
  readonly item?: { value?: string };
  readonly overview?: { transformationSummaries?: { results?: { code?: string }[] }[] };
  readonly result?: {
    readonly findingsTruncated?: boolean;
    readonly findings?: readonly {
      infoType?: { name: string };
      /** Numbers come as text, and a zero is left out. */
      location?: { codepointRange?: { start?: string; end?: string } };
    }[];
  };
}

const NAMES = ['project', 'location', 'inspectTemplate', 'deidentifyTemplate'] as const;
export const GOOGLE_PROFILE = [...NAMES, 'infoTypes'] as const;
const OPTIONS = ['endpoint', 'accessToken', 'timeoutMs', ...GOOGLE_PROFILE];

/** Far below the 0.5 MB of a request, since the limit that text meets first is 3,000 findings. */
const LONGEST_DOCUMENT = 10_000;

/** Redacts locally, and then by Google's DLP API (Sensitive Data Protection). */
export function googleRedactor(options: GoogleOptions): Redactor {
  check(options);
  const { project, location = 'global', infoTypes, inspectTemplate, deidentifyTemplate } = options;
  const { endpoint = 'https://dlp.googleapis.com', accessToken: credential, timeoutMs } = options;
  const headers = (token: string) => ({
    authorization: `Bearer ${token}`,
    'x-goog-user-project': project,
  });
  const service = new Service({ name: 'Google DLP', endpoint, timeoutMs, credential, headers });
  const parent = `projects/${project}/locations/${location}`;
  const nameOf = (kind: string, template: string | undefined) =>
    !template || template.includes('/') ? template : `${parent}/${kind}/${template}`;
  const inspection = {
    inspectTemplateName: nameOf('inspectTemplates', inspectTemplate),
    inspectConfig: infoTypes && { infoTypes: infoTypes.map((name) => ({ name })) },
  };
  const ask = async (method: string, request: object, signal: AbortSignal | undefined) => {
    const url = below(endpoint, `/v2/${parent}/content:${method}`);
    return ((await service.ask(url, { ...inspection, ...request }, signal)) ?? {}) as Answer;
  };

  const deidentifyTemplateName = nameOf('deidentifyTemplates', deidentifyTemplate);
  const deidentify = async (text: string, findings: Finding[], signal: AbortSignal | undefined) => {
    let result = '';
    for (const piece of piecesOf(text, findings)) {
      const request = { deidentifyTemplateName, item: { value: wellFormed(piece) } };
      result += textOf(await ask('deidentify', request, signal), service);
    }
    // The text is inspected anew, without its neighbours, and a finding may be missed this time.
    const isLeft = ({ start, end }: Finding) => result.includes(text.slice(start, end));
    return findings.some(isLeft) ? mask(text, findings) : result;
  };
  return remoteRedactor({
    service,
    longestDocument: LONGEST_DOCUMENT,
    mostDocuments: 1,
    find: async ([value], signal) => [
      findingsOf(value!, await ask('inspect', { item: { value } }, signal), service),
    ],
    replace: deidentifyTemplateName ? deidentify : undefined,
  });
}

function check(options: GoogleOptions): void {
  checkKeys('googleRedactor', options, OPTIONS);
  checkCredential("Google's accessToken", options.accessToken);
  checkNames('infoTypes', options.infoTypes);
  for (const key of NAMES) {
    const value = options[key];
    if (value === undefined && key !== 'project') continue;
    const form = key.endsWith('Template') ? /^\w[\w.:/-]*$/ : /^\w[\w.:-]*$/;
    if (typeof value === 'string' && form.test(value)) continue;
    throw invalidOption(`Google's ${key}`, 'given as its id');
  }
}

function findingsOf(text: string, { result }: Answer, service: Service): Finding[] {
  if (!result) throw service.unreadable();
  if (result.findingsTruncated) throw service.failure('it listed only some of its findings');
  // Google counts code points, and JavaScript UTF-16 units.
  const positions = [0];
  for (const character of text) positions.push(positions.at(-1)! + character.length);
  return (result.findings ?? []).map(({ infoType, location }) => {
    const { start = 0, end = 0 } = location?.codepointRange ?? {};
    const label = infoType?.name ?? 'redacted';
    return { start: positions[Number(start)] ?? NaN, end: positions[Number(end)] ?? NaN, label };
  });
}

function textOf({ item, overview }: Answer, service: Service): string {
  if (!item) throw service.unreadable();
  const results = overview?.transformationSummaries?.flatMap(({ results = [] }) => results);
  // A template can be set to leave in the text what it fails to transform.
  if (results?.some(({ code }) => code === 'ERROR')) {
    throw service.failure('its template could not transform a finding');
  }
  return item.value ?? '';
}

/** Pieces that fit a request, cut neither in a finding nor in a surrogate pair. */
function* piecesOf(text: string, findings: readonly Finding[]) {
  for (let from = 0; from < text.length;) {
    let to = from + LONGEST_DOCUMENT;
    if ((text.codePointAt(to - 1) ?? 0) > 0xffff) to++;
    // A finding stays with the words before it, which are often why it was found.
    to = findings.find(({ start, end }) => start - 100 < to && to < end)?.end ?? to;
    yield text.slice(from, to);
    from = to;
  }
}
