import { randomUUID } from 'node:crypto';
import { localRedactor } from 'superstep/redaction';
import { EMAIL } from '../recording';

const { redact } = localRedactor();
// In pieces, so that scanners for leaked keys pass over this file.
const token = (prefix, length) => prefix + 'a1b2c3d4'.repeat(8).slice(0, length);
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

it.each([
  ['Write to ann.lee+shop@mail.example.co.uk.', 'Write to [email].'],
  ["'o'brien@example.ie' or <jürgen@müller.de>", "'[email]' or <[email]>"],
  ['/find?user=ann%40example.com&page=2', '/find?user=[email]&page=2'],
  ['😀ann@example.com😀', '😀[email]😀'],
  ['+44 20 7946 0958, +14155550132 or +1 (415) 555-0132', '[phone], [phone] or [phone]'],
  ['(415) 555-0132, 415-555-0132, 415.555.0132', '[phone], [phone], [phone]'],
  ['020 7946 0958 and 01 23 45 67 89', '[phone] and [phone]'],
  ['4111 1111 1111 1111 123', '[card] 123'],
  ['in 2024 4111 1111 1111 1111', 'in 2024 [card]'],
  ['5555-5555-5555-4444, 4111111111111111, 3782 822463 10005', '[card], [card], [card]'],
  ...['sk-ant-', 'sk_live_', 'ghp_', 'github_pat_', 'xoxb-', 'glpat-', 'hf_', 'ya29.'].map(
    (prefix) => [`use ${token(prefix, 36)} here`, 'use [secret] here'],
  ),
  [`${token('AIza', 35)} ${token('AKIA', 16).toUpperCase()}`, '[secret] [secret]'],
  [`${token('eyJ', 20)}.${token('eyJ', 30)}.${token('', 20)}`, '[secret]'],
  [`an ${token('Q', 40)} key`, 'an [secret] key'],
  [`${pem('BEGIN')}\nMIIB\nabcd\n${pem('END')} ok`, '[secret] ok'],
  [`cut: ${pem('BEGIN')}\nMIIB`, 'cut: [secret]'],
  ['authorization: Token abcdef123456', 'authorization: [secret]'],
  ['Uid=app;Pwd=hunter2222;', 'Uid=app;Pwd=[secret];'],
  ['Authorization: Bearer opaque', 'Authorization: [secret]'],
  ['sent Basic dXNlcjpwYXNz', 'sent Basic [secret]'],
  ['DB_PASSWORD=hunter2 next', 'DB_PASSWORD=[secret] next'],
  ['{"apiKey": "two \\" words", "n": 1}', '{"apiKey": "[secret]", "n": 1}'],
  ["secret: 'two words'", "secret: '[secret]'"],
  ['postgres://app:p@ss@db:5432/main', 'postgres://app:[secret]@db:5432/main'],
  [`a\\n${token('sk-', 20)}\\t4111111111111111`, 'a\\n[secret]\\t[card]'],
])('redacts %j', async (text, expected) => {
  expect(await redact(text)).toBe(expected);
  expect(await redact(expected)).toBe(expected);
});

it.each([
  '',
  '2026-03-04T05:06:07.890+01:00 and 01-02-2024 10:30',
  'at 1767225600000 ms, for 1,299.00 euros, 0.4111111111111111',
  '4111 1111 1111 1112 fails its check digit',
  'rxjs@7.8.2 and @nestjs/common at 192.168.100.200',
  'the task-management-system has max_tokens: 500',
  'Basic understanding of a Bearer instrument',
  'commit 3f786850e387550fdab836ed7e6dc881de23001b',
])('leaves %j as it is', async (text) => {
  expect(await redact(text)).toBe(text);
});

it('leaves UUIDs as they are', async () => {
  const digitsOnly = [
    '41111111-4111-4111-1111-111111111111',
    '01234567-0123-4567-8901-234567890123',
  ];
  const ids = [...digitsOnly, ...Array.from({ length: 20_000 }, () => randomUUID())].join(' ');
  expect((await redact(ids)).match(/.{0,30}\[.{0,30}/g)).toBeNull();
});

// A pattern that is quadratic on one of these would take hours.
it.each(
  ['a', 'é', '4', '4 ', '+1', 'a@', 'a.', '@a.', 'eyJ-', 'sk-', '://a:', 'token="', 'token: ']
    .concat('Bearer ', ' ', '\\', pem('BEGIN'))
    .map((unit) => [unit]),
)('gets through two million characters of %j', async (unit) => {
  const text = `${EMAIL} ${unit.repeat(2e6 / unit.length)}`;
  expect((await redact(text)).slice(0, 8)).toBe('[email] ');
});

it.each(['', 'sk-', 'Bearer ', 'token=', 'token="', pem('BEGIN')])(
  'takes a run of ten million characters after %j',
  async (prefix) => {
    expect((await redact(prefix + 'aB3'.repeat(3.4e6))).length).toBeLessThan(30);
  },
);
