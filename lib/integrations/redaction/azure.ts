import { checkKeys, invalidOption } from '../../errors/options';
import { below } from '../post';
import type { Finding } from './findings';
import type { Redactor } from './redactor';
import { remoteRedactor } from './remote';
import { checkCredential, checkNames, Service, type Credential } from './service';

export interface AzureProfile {
  /** Such as `Person` and `Address`. By default, those that Azure chooses for the language. */
  readonly categories?: readonly string[];
  /** `en` by default. */
  readonly language?: string;
}

export interface AzureOptions extends AzureProfile {
  /** That of the Language resource, such as `https://mine.cognitiveservices.azure.com`. */
  readonly endpoint: string;
  /** Give this or `accessToken`. */
  readonly apiKey?: Credential;
  /** A Microsoft Entra token. */
  readonly accessToken?: Credential;
  /** For each request; 10,000. */
  readonly timeoutMs?: number;
}

interface Answer {
  readonly results?: {
    readonly documents?: readonly { id: string; entities?: readonly Entity[] }[];
    readonly errors?: readonly { error?: { code?: string; innererror?: { code?: string } } }[];
  };
}

interface Entity {
  readonly category: string;
  readonly offset: number;
  readonly length: number;
}

export const AZURE_PROFILE = ['categories', 'language'] as const;
const OPTIONS = ['endpoint', 'apiKey', 'accessToken', 'timeoutMs', ...AZURE_PROFILE];

/** Redacts locally, and then by the PII detection of Azure AI Language. */
export function azureRedactor(options: AzureOptions): Redactor {
  checkKeys('azureRedactor', options, OPTIONS);
  const { endpoint, apiKey, accessToken, timeoutMs, categories, language = 'en' } = options;
  const credential = apiKey ?? accessToken;
  checkCredential("Azure's apiKey or accessToken", credential);
  if (apiKey && accessToken) throw invalidOption("Azure's accessToken", 'left out with an apiKey');
  checkNames('categories', categories);
  if (typeof language !== 'string' || !language) throw invalidOption('language', 'a code like en');

  const headers = (value: string): Record<string, string> =>
    apiKey ? { 'ocp-apim-subscription-key': value } : { authorization: `Bearer ${value}` };
  const name = 'Azure AI Language';
  const service = new Service({ name, endpoint, timeoutMs, credential, headers });
  const url = below(endpoint, '/language/:analyze-text?api-version=2024-11-01');
  const parameters = {
    piiCategories: categories,
    // Azure would count in graphemes, which puts every finding after an emoji in the wrong place.
    stringIndexType: 'Utf16CodeUnit',
    loggingOptOut: true,
  };
  return remoteRedactor({
    service,
    longestDocument: 5120,
    mostDocuments: 5,
    async find(texts, signal) {
      const documents = texts.map((text, index) => ({ id: String(index), language, text }));
      const request = { kind: 'PiiEntityRecognition', parameters, analysisInput: { documents } };
      const answer = (await service.ask(url, request, signal)) as Answer | null;
      return documents.map(({ id }) => findingsOf(id, answer, service));
    },
  });
}

function findingsOf(id: string, answer: Answer | null, service: Service): Finding[] {
  const { documents, errors } = answer?.results ?? {};
  // The status is 200 even so.
  if (errors?.length) {
    const { error } = errors[0]!;
    throw service.failure('it refused a document', error?.innererror?.code ?? error?.code);
  }
  const entities = documents?.find((document) => document.id === id)?.entities;
  if (!entities) throw service.unreadable();
  return entities.map(({ category, offset, length }) => ({
    start: offset,
    end: offset + length,
    label: category,
  }));
}
