import { serve } from '../recording';

export const CREDENTIAL = 'credential-of-the-test';

/** What the stand-ins know as personal. Half of it is not found. */
const PERSON = /Maria Garcia|Zoë 🦊 Fox/g;
const graphemes = (text) => [...new Intl.Segmenter().segment(text)].length;
const codePoints = (text) => [...text].length;
/** Counting graphemes is slow, and a text never has more of them than code units. */
const isTooLong = (text) => text.length > 5120 && graphemes(text) > 5120;

/** Azure AI Language's analyze-text, with its documented limits and units. */
export function azure() {
  const refuse = (status, code, message) => [status, { error: { code, message } }];
  return serve(({ url, headers, body, text }) => {
    if (url !== '/language/:analyze-text?api-version=2024-11-01') return refuse(404, '404', '');
    const given = headers['ocp-apim-subscription-key'] ?? headers.authorization?.slice(7);
    if (given !== CREDENTIAL) return refuse(401, '401', `Access denied to ${given}`);
    const { kind, parameters, analysisInput } = body;
    const isTooMuch = analysisInput.documents.length > 5 || Buffer.byteLength(text) > 1e6;
    if (kind !== 'PiiEntityRecognition' || isTooMuch) return refuse(400, 'InvalidRequest', '');

    const count = { Utf16CodeUnit: (part) => part.length, UnicodeCodePoint: codePoints };
    const measure = count[parameters.stringIndexType] ?? graphemes;
    const isWanted = parameters.piiCategories?.includes('Person') ?? true;
    const results = { documents: [], errors: [], modelVersion: '2024-04-15' };
    for (const { id, text, language } of analysisInput.documents) {
      const isInvalid = !text.trim() || !text.isWellFormed() || isTooLong(text);
      const code = language === 'xx' ? 'UnsupportedLanguageCode' : isInvalid && 'InvalidDocument';
      if (code) {
        results.errors.push({ id, error: { code: 'InvalidArgument', innererror: { code } } });
        continue;
      }
      const entities = [...(isWanted ? text.matchAll(PERSON) : [])].map((match) => ({
        text: match[0],
        category: 'Person',
        offset: measure(text.slice(0, match.index)),
        length: measure(match[0]),
        confidenceScore: 0.9,
      }));
      results.documents.push({ id, entities, warnings: [] });
    }
    return [200, { kind: 'PiiEntityRecognitionResults', results }];
  });
}

/** Google DLP's content:inspect and content:deidentify, likewise. */
export function google() {
  const refuse = (code, status, message = '') => [code, { error: { code, status, message } }];
  return serve(({ url, headers, body, text }) => {
    const method = /^\/v2\/projects\/shop\/locations\/\w+\/content:(\w+)$/.exec(url)?.[1];
    if (!method) return refuse(404, 'NOT_FOUND');
    if (headers.authorization !== `Bearer ${CREDENTIAL}`) {
      return refuse(401, 'UNAUTHENTICATED', `Invalid: ${headers.authorization}`);
    }
    const { value } = body.item;
    if (Buffer.byteLength(text) > 524_288 || !value.isWellFormed()) {
      return refuse(400, 'INVALID_ARGUMENT');
    }
    const matches = [...value.matchAll(PERSON)];
    if (method === 'deidentify') {
      if (matches.length > 3000) return refuse(400, 'INVALID_ARGUMENT', 'Too many findings');
      const template = body.deidentifyTemplateName.split('/').at(-1);
      const results = [{ count: '1', code: template === 'broken' ? 'ERROR' : 'SUCCESS' }];
      const item = { value: template === 'stars' ? value.replace(PERSON, '***') : value };
      return [200, { item, overview: { transformationSummaries: [{ results }] } }];
    }
    // In the JSON of protocol buffers, 64-bit numbers are text and defaults are left out.
    const range = ({ index, 0: found }, measure) => ({
      ...(index > 0 && { start: String(measure(value.slice(0, index))) }),
      end: String(measure(value.slice(0, index) + found)),
    });
    const most = body.inspectTemplateName?.endsWith('/one-finding') ? 1 : 3000;
    const findings = matches.slice(0, most).map((match) => ({
      infoType: { name: 'PERSON_NAME' },
      location: {
        byteRange: range(match, Buffer.byteLength),
        codepointRange: range(match, codePoints),
      },
    }));
    const truncated = matches.length > most && { findingsTruncated: true };
    return [200, { result: { ...(findings.length > 0 && { findings }), ...truncated } }];
  });
}
